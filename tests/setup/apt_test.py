"""The installers against the real apt-get, on a private repository and package database."""

import hashlib
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

INSTALL = Path("tools/setup/install").absolute()


def format_control(name, **fields):
    fields = {"Package": name, "Version": "1", "Architecture": "all", "Description": name} | fields
    return "".join(f"{key}: {value}\n" for key, value in fields.items())


class AptTest(unittest.TestCase):
    def setUp(self):
        self.root = root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for directory in [
            "bin",
            "etc/apt/apt.conf.d",
            "var/lib/apt/lists",
            "var/cache/apt",
            "repo",
        ]:
            (root / directory).mkdir(parents=True)
        (root / "etc/apt/sources.list").write_text(f"deb [trusted=yes] copy:{root}/repo ./\n")
        (root / "status").write_text(format_control("multilib", Status="install ok installed"))
        self.configure_apt(simulate=True)
        self.write_program("sudo", 'exec "$@"')
        self.env = os.environ | {
            "APT_CONFIG": str(root / "apt.conf"),
            "LC_ALL": "C",
            "PATH": f"{root}/bin:{os.environ['PATH']}",
            "TAMIS_CACHE": str(root / "cache"),
        }

    def configure_apt(self, simulate):
        (self.root / "apt.conf").write_text(
            f'Dir "{self.root}"; Dir::State::status "{self.root}/status";\n'
            f'APT::Sandbox::User "root"; APT::Get::Simulate "{simulate}";\n'
        )

    def write_program(self, name, script):
        (self.root / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.root / "bin" / name).chmod(0o755)

    def publish(self, name, **fields):
        """Adds a package that holds the file /NAME."""
        tree = self.root / "build" / name
        (tree / "DEBIAN").mkdir(parents=True, mode=0o755)
        (tree / "DEBIAN/control").write_text(format_control(name, Maintainer="tamis", **fields))
        (tree / name).touch()
        archive = self.root / "repo" / f"{name}.deb"
        subprocess.run(["dpkg-deb", "--build", tree, archive], check=True, capture_output=True)
        data = archive.read_bytes()
        location = {"Filename": archive.name, "Size": len(data)}
        with (self.root / "repo/Packages").open("a") as index:
            digest = hashlib.sha256(data).hexdigest()
            index.write(format_control(name, SHA256=digest, **location, **fields) + "\n")

    def run_command(self, *command):
        return subprocess.run(command, env=self.env, capture_output=True, text=True)

    def test_installs_a_missing_package(self):
        self.publish("emulator")
        result = self.run_command(INSTALL, "apt", "emulator=/nonexistent")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("Inst emulator", result.stderr)

    def test_skips_a_package_whose_file_exists(self):
        result = self.run_command(INSTALL, "apt", "emulator=/bin/sh")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_fails_rather_than_remove_a_conflicting_package(self):
        self.publish("cross-compiler", Conflicts="multilib")
        result = self.run_command(INSTALL, "apt", "cross-compiler=/nonexistent")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertNotIn("Remv", result.stderr)
        self.assertIn("remove is disabled", result.stderr)
        self.assertIn("cross-compiler (/nonexistent)", result.stderr)

    def test_unpacks_a_dependency_whatever_the_release_calls_it(self):
        self.configure_apt(simulate=False)
        self.publish("linux-image-cloud-amd64", Depends="linux-image-6.99 (= 1), firmware")
        self.publish("linux-image-6.99")
        script = 'source "$0"; install_in_cache unpack_packages kernel amd64 "$1"'
        installers = INSTALL.with_name("installers.sh")
        result = self.run_command("bash", "-c", script, installers, "linux-image-cloud-amd64+")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue(Path(result.stdout.strip(), "linux-image-6.99").exists())


if __name__ == "__main__":
    unittest.main()
