from detaudit.api.importing import ImportMethods


class ReviewMethods(ImportMethods):
    pass
