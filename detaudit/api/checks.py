from detaudit.api.importing import ImportMethods


class CheckMethods(ImportMethods):
    pass
