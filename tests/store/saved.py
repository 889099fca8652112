import detaudit
from detaudit.editing.label_edits import delete_labels
from tests.editing.random_edits import contents


def stored(path):
    with detaudit.open(path) as project:
        return contents(project.snapshot)


def an_edit(project):
    return delete_labels(project.dataset.label_set(), project.dataset.label_set().labels.id[0])
