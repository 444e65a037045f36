"""Where the app's own files live, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGE_DIR = Path(__file__).resolve().parent
APP_DIR = PACKAGE_DIR / "app" if (PACKAGE_DIR / "app").is_dir() else PACKAGE_DIR.parent
ASSETS_DIR = APP_DIR / "assets"
