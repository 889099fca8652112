<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-detaudit">
    <comment>detaudit project</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="detaudit"/>
    <glob pattern="*.detaudit"/>
    <magic priority="60">
      <match type="string" offset="68" value="dAud"/>
    </magic>
  </mime-type>
</mime-info>
