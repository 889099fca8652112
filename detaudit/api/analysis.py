from detaudit.api.importing import ImportMethods


class AnalysisMethods(ImportMethods):
    pass
