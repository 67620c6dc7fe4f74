"""What can go wrong with a project, by what the user can do about it."""

from tracklens.errors import InputError, TracklensError


class ProjectError(TracklensError):
    """The project cannot be opened or written. Nothing in it has been changed."""


class ProjectInUseError(ProjectError):
    """Another window or command is editing the project. It can still be opened read-only."""


class NotAProjectError(ProjectError):
    """The file is something else."""


class DamagedProjectError(ProjectError):
    """The file is a project, but part of it cannot be read."""


class NewerProjectError(ProjectError):
    """A later release of tracklens wrote the file."""


class ProjectWriteError(ProjectError):
    """An edit was not stored, and so was not made. `Project.move_to` carries on in another place."""


class ReadOnlyPlaceError(ProjectWriteError):
    """The project file, or its folder, is write-protected."""


class DifferentVideoError(ProjectError):
    """The video is not the one that the labels were made on."""


class LockedError(InputError):
    """The object is locked against changes."""


class ImportConflictError(InputError):
    """An import would replace rows that are the user's own."""
