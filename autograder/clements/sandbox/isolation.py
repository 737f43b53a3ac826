"""Landlock and seccomp: prepared once in the launcher, and entered by each child."""

import ctypes
import os
import signal
from collections.abc import Iterable
from pathlib import Path

from landlock import FSAccess, Ruleset

from clements.sandbox import call_rules, file_rules
from clements.sandbox.policy import Policy

READ_FILE = FSAccess.READ_FILE | FSAccess.EXECUTE
READ = READ_FILE | FSAccess.READ_DIR
PROC, OWN_PROC = Path("/proc"), Path("/proc/self")
MACHINE_FACTS = ("cpuinfo", "meminfo", "stat", "loadavg", "uptime", "version", "filesystems")
PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER = 1, 22, 36
SECCOMP_MODE_FILTER, BYTES_PER_INSTRUCTION = 2, 8

_libc = ctypes.CDLL(None)


class _Filter(ctypes.Structure):
    """The kernel's `sock_fprog`."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Isolation:
    """The confinement of the children whose scratch folders are in `root`.

    A child has two Landlock layers, and may do only what both allow. One, with its hundreds
    of rules, is shared. It has to allow every scratch folder and all of /proc, so the other,
    which is small, narrows those two to the child's own.
    """

    def __init__(self, root: Path, support: Path, policy: Policy) -> None:
        self.launcher = os.getpid()
        _libc.prctl(PR_SET_CHILD_SUBREAPER, 1)  # So that it can wait for a child's orphans.
        program = call_rules.compiled()
        self.calls = _Filter(len(program) // BYTES_PER_INSTRUCTION, program)
        self.restricted = FSAccess.all()
        self.everything = self.restricted & ~(FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK)

        facts = [PROC / name for name in MACHINE_FACTS if (PROC / name).exists()]
        readable, listable = (
            [*file_rules.readable(policy), support],
            file_rules.import_folders(policy),
        )
        self.shared = self._ruleset(root, _with_rights([*readable, PROC]))
        self.shared.allow(*listable, rules=FSAccess.READ_DIR)

        narrowed = {PROC, root, *root.parents}
        broad = {
            next((top for top in (*reversed(path.parents), path) if top not in narrowed), None)
            for path in (*readable, *listable, *facts)
        }
        self.broad = _with_rights([*filter(None, broad), OWN_PROC])

    def _ruleset(self, writable: Path, others: dict[str, FSAccess]) -> Ruleset:
        rules = Ruleset(self.restricted)
        rules.allow(writable, rules=self.everything)
        for path, rights in others.items():
            rules.allow(path, rules=rights)
        return rules

    def enter(self, scratch: Path) -> int:
        """Confine this process. Return a descriptor that must stay open.

        It holds the child's own folder in /proc, which the kernel could otherwise drop and make
        anew, as one that no rule names.
        """
        _libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self.launcher:
            raise ProcessLookupError("the launcher has ended")
        held = os.open(OWN_PROC, os.O_PATH)
        own = self._ruleset(scratch, self.broad)
        own.apply()  # First, since the kernel copies all earlier rules for each further layer.
        self.shared.apply()
        if _libc.prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.byref(self.calls)):
            raise OSError("the kernel refused the seccomp filter")
        return held


def _with_rights(readable: Iterable[Path]) -> dict[str, FSAccess]:
    rights = {str(path): READ if path.is_dir() else READ_FILE for path in readable}
    return rights | {os.devnull: FSAccess.READ_FILE | FSAccess.WRITE_FILE}
