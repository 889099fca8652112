from detaudit.api.importing import ImportMethods


class AcceptanceMethods(ImportMethods):
    pass
