@echo off
rem Opens .tracklens files with this bundle, where it lies, for the present user.
reg add "HKCU\Software\Classes\.tracklens" /ve /d "tracklens.project" /f
reg add "HKCU\Software\Classes\tracklens.project" /ve /d "tracklens project" /f
reg add "HKCU\Software\Classes\tracklens.project\DefaultIcon" /ve /d "%~dp0tracklens-window.exe,0" /f
reg add "HKCU\Software\Classes\tracklens.project\shell\open\command" /ve /d "\"%~dp0tracklens-window.exe\" \"%%1\"" /f
