; Inno Setup recipe for a Windows installer. UNTESTED. Run freeze.py first.
[Setup]
AppName=detaudit
AppVersion={#Version}
DefaultDirName={autopf}\detaudit
PrivilegesRequired=lowest
ChangesAssociations=yes
OutputDir=..\dist
OutputBaseFilename=detaudit-setup

[Files]
Source: "..\dist\detaudit\*"; DestDir: "{app}"; Flags: recursesubdirs

[Icons]
Name: "{autoprograms}\detaudit"; Filename: "{app}\detaudit.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.detaudit"; ValueType: string; ValueData: "detaudit.project"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\detaudit.project\shell\open\command"; ValueType: string; ValueData: """{app}\detaudit.exe"" ""%1"""; Flags: uninsdeletekey
