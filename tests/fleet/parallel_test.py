"""The guide's sum under GNU parallel."""

import os
import shutil
import unittest

from support import InFolder, guide_blocks, skip_all, write


class Parallel(InFolder):
    def test_the_guide_gives_one_machines_picture(self) -> None:
        os.environ["PARALLEL_HOME"] = os.getcwd()
        for number in range(2100):
            write(f"profiles/{number % 7}/{number}", f"main;work{number % 13} {number}\n")
        write("profiles/3/bad", "\0\1 no profile")
        self.shell("".join(guide_blocks("without Spark")[:2]))
        self.assertEqual(len(os.listdir("parts")), 3)
        self.succeed("fg-convert", "profiles", "--keep-going", "-o", "direct.svg")
        self.assert_same("fleet.svg", "direct.svg")


if __name__ == "__main__":
    if not shutil.which("parallel"):
        skip_all("GNU parallel is not installed")
    unittest.main()
