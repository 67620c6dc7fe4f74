# The desktop bundle. `python3 run.py bundle` builds it into dist/tracklens.

import shutil
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(SPECPATH)
ROOT = HERE.parent
sys.path.insert(0, str(HERE))
from notices import third_party_notices

OWN = {"tracklens": ROOT / "core", "tracklens_gui": ROOT / "gui", "tracklens_assets": ROOT / "assets"}
ICON = ROOT / "assets" / "tracklens_assets" / "tracklens.svg"
# transformers finds its models by name at run time. These are the ones that SAM 2 loads.
MODELS = {"auto", "sam2", "sam2_video"}


def modules_in(folder, package):
    """Every module of a package, found without importing it."""
    parts = (path.relative_to(folder).with_suffix("").parts for path in (folder / package).rglob("*.py"))
    return [".".join(name).removesuffix(".__init__") for name in parts]


site = Path(find_spec("transformers").origin).parents[1]
other_models = [path.name for path in (site / "transformers/models").iterdir() if path.name not in MODELS]

analysis = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(folder) for folder in OWN.values()],
    # Commands, trackers and formats are named in tables and imported on use.
    hiddenimports=[
        *(module for package, folder in OWN.items() for module in modules_in(folder, package)),
        *(module for model in MODELS for module in modules_in(site, f"transformers/models/{model}")),
    ],
    datas=[
        *(data for package in OWN for data in collect_data_files(package)),
        *collect_data_files("skimage.data", includes=["brick.png", "chelsea.png", "rocket.jpg", "*.pyi"]),
        *collect_data_files("kernels"),  # transformers imports it.
        # The quantiser puts these folders on sys.path and imports their files by bare names.
        *((str(site / name / "*.py"), name) for name in ("onnxruntime/transformers", "onnxruntime/tools")),
        *copy_metadata("tracklens", recursive=True),
    ],
    excludes=[
        *(f"transformers.models.{name}" for name in other_models),
        *("tkinter", "pytest", "hypothesis", "mypy", "distributed", "dask", "hf_xet"),
    ],
    # numba's cache and the network cache look at source files.
    module_collection_mode=dict.fromkeys(OWN, "py"),
)
# OpenCV's copy of Qt 5 is for windows that tracklens never opens, and torch's programs are its own tests.
UNUSED = ("cv2/qt", "torch/test", "torch/include", "torch/bin")
for table in (analysis.binaries, analysis.datas):
    table[:] = [
        entry
        for entry in table
        if "torch_shm_manager" in entry[0] or not any(map(Path(entry[0]).is_relative_to, UNUSED))
    ]

icon = Path(workpath) / "tracklens.png"
drawing = QImageReader(str(ICON))
drawing.setScaledSize(QSize(512, 512))
drawing.read().save(str(icon))

archive = PYZ(analysis.pure)


def program(name, **options):
    platform_icon = None if sys.platform == "linux" else str(icon)
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, icon=platform_icon, **options)


programs = [program("tracklens")]
if sys.platform != "linux":  # There a program either has a terminal or has none.
    programs.append(program("tracklens-window", console=False))

notices = Path(workpath) / "THIRD-PARTY-NOTICES.txt"
notices.write_text(
    third_party_notices(
        [name for name, _, _ in analysis.pure] + [Path(name).parts[0] for name, _, _ in analysis.binaries],
        [source for _, source, kind in analysis.binaries if kind != "SYMLINK"],
    ),
    encoding="utf-8",
)
folder = COLLECT(
    *reversed(programs),
    analysis.binaries,
    analysis.datas,
    [(notices.name, str(notices), "DATA")],
    name="tracklens",
)
if sys.platform == "linux":
    # Only these have many symbols. Stripping every library breaks some that auditwheel has patched.
    names = ("libtorch_cpu.so", "libtorch_python.so", "libllvmlite.so", "libpython3*")
    large = (path for name in names for path in Path(folder.name).rglob(name) if not path.is_symlink())
    subprocess.run(["strip", "--strip-unneeded", *large], check=True)
beside = {"linux": [*(HERE / "linux").iterdir(), ICON], "win32": [HERE / "windows" / "install.cmd"]}
for path in [notices, *beside.get(sys.platform, [])]:
    shutil.copy(path, Path(DISTPATH) / "tracklens")

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="tracklens.app",
        icon=str(icon),
        version=version("tracklens"),
        info_plist={
            "CFBundleExecutable": "tracklens-window",
            "LSBackgroundOnly": False,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "tracklens project",
                    "CFBundleTypeExtensions": ["tracklens"],
                    "CFBundleTypeRole": "Editor",
                }
            ],
        },
    )
