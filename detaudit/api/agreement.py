from detaudit.api.importing import ImportMethods


class AgreementMethods(ImportMethods):
    pass
