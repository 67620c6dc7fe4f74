"""The notices for the third-party software in a bundle."""

import platform
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution, packages_distributions
from pathlib import Path

_PREAMBLE = """\
Third-party software in this bundle of tracklens

Qt and PySide6 are used under the GNU LGPL, version 3. They are separate shared libraries that you may
replace; their source is at https://download.qt.io.

PyAV brings FFmpeg (LGPL, version 3 or later; https://ffmpeg.org), built with x264 and x265, which are under
the GNU GPL, version 2 or later. Whoever passes this bundle on must meet the GPL's terms. The sources and
recipe of that build are at https://github.com/PyAV-Org/pyav-ffmpeg.

The Siamese weights are for research use only; their model card is in the folder tracklens_assets.
SAM 2 (Apache-2.0) is not in the bundle: it is downloaded on first use.
"""
_LICENCE_WORDS = ("LICEN", "COPYING", "NOTICE")


def third_party_notices(modules: Iterable[str], binaries: Iterable[str]) -> str:
    """Licences for the packages that supply `modules`, and the names of the system's own `binaries`."""
    owners = packages_distributions()
    names = {name for module in modules for name in owners.get(module.partition(".")[0], ())} - {"tracklens"}
    sections = [_PREAMBLE, _python_section()]
    sections += [_section(distribution(name)) for name in sorted(names, key=str.lower)]
    system = sorted({path.name for path in map(Path, binaries) if not path.is_relative_to(sys.prefix)})
    if system:
        heading = "Libraries of Python and of the system that built the bundle, each under its own licence:"
        sections.append("\n".join([heading, "", *system, ""]))
    return f"\n{'=' * 100}\n".join(sections)


def _python_section() -> str:
    places = (Path(sysconfig.get_path("stdlib")) / "LICENSE.txt", Path(sys.base_prefix) / "LICENSE.txt")
    texts = [path.read_text(encoding="utf-8") for path in places if path.exists()]
    return "\n".join([f"Python {platform.python_version()} (PSF-2.0)\n", *texts[:1]])


def _section(package: Distribution) -> str:
    about = package.metadata
    classifiers = [
        line.rpartition(" :: ")[2] for line in about.get_all("Classifier", []) if "License" in line
    ]
    licence = about["License-Expression"] or ", ".join(classifiers) or about["License"] or "see below"
    return "\n".join([f"{package.name} {package.version} ({licence})\n", *dict.fromkeys(_texts(package))])


def _texts(package: Distribution) -> Iterator[str]:
    for file in package.files or ():
        if any(word in file.name.upper() for word in _LICENCE_WORDS) and file.suffix not in (".py", ".pyc"):
            yield Path(str(file.locate())).read_text(encoding="utf-8", errors="replace")
