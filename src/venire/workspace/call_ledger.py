"""The call cache and the spending of a workspace: each call's reply, and what it cost."""

import shutil
from collections.abc import Mapping
from math import fsum
from pathlib import Path

from venire._util.errors import StoppedError
from venire._util.hashing import digest
from venire.workspace.errors import FREE_SPACE
from venire.workspace.records.calls import CALLS, REJECTIONS, CallRecord, Rejection
from venire.workspace.store import Workspace

MIN_FREE_BYTES = 100_000_000  # room for the replies in flight

_ROUNDING = 1e-9


class CallLedger:
    """A workspace's stored replies and charges, by call key, held against a budget.

    The most that a call could cost is reserved before it is sent, and corrected afterwards. So a
    call whose reply never arrives stays charged.

    Only `store` may be called from a thread other than the workspace's opener.
    """

    def __init__(
        self, workspace: Workspace, budget_usd: float | None, retry_rejected: bool = False
    ) -> None:
        self.workspace = workspace
        self.budget_usd = budget_usd
        records = workspace.records(CALLS)
        self._charges: dict[str, list[float]] = {k: r.charges for k, r in records.items()}
        self._replies: dict[str, str] = {k: r.reply for k, r in records.items() if r.reply}
        self._rejections = {} if retry_rejected else workspace.records(REJECTIONS)
        self.spent_usd = fsum(usd for charges in self._charges.values() for usd in charges)
        self._charged_now: dict[tuple[str, int], float] = {}
        self._store_error: OSError | None = None
        self._receipts = workspace.root / "receipts"
        self._recover()

    @property
    def calls_now(self) -> int:
        """The calls charged since this ledger was read."""
        return len(self._charged_now)

    @property
    def spent_now_usd(self) -> float:
        return fsum(self._charged_now.values())

    def answered(self, key: str) -> bool:
        """Whether it has a reply, or was rejected."""
        return key in self._replies or key in self._rejections

    def rejection(self, key: str) -> Rejection | None:
        return None if key in self._replies else self._rejections.get(key)

    def reject(self, key: str, rejection: Rejection) -> None:
        self._rejections[key] = rejection
        self.workspace.put_records(REJECTIONS, {key: rejection})

    def reply(self, key: str) -> bytes:
        return self.workspace.get(self._replies[key])

    def reply_files(self) -> dict[str, str]:
        """By key, the hash of each stored reply."""
        return dict(self._replies)

    def adopt(self, replies: Mapping[str, str], source: Workspace) -> None:
        """Copy these keys' stored replies from another workspace, which keeps their cost."""
        if self.workspace.writing:
            self.workspace.journal.announce(replies.values())
        with self.workspace.transaction():
            for key, reply in replies.items():
                self._replies[key] = self.workspace.put(source.get(reply))
                # The last charge is the reply's, and an earlier one here was for a lost call.
                self._charges.setdefault(key, []).append(0.0)
                self._save(key)

    def forget(self, key: str) -> None:
        """Drop a reply, so that its file may be deleted. What it cost stays on record."""
        del self._replies[key]
        self._save(key)

    def affords(self, usd: float) -> bool:
        return not usd or self.spent_usd + usd <= (self.budget_usd or 0) + _ROUNDING

    def out_of_budget(self, usd: float) -> StoppedError:
        return StoppedError(
            f"The budget of ${self.budget_usd or 0:,.2f} is used up: ${self.spent_usd:,.2f} is "
            f"spent, and the next call could cost up to ${usd:,.2f}.",
            fix="Raise `budget_usd`, and run the same command again.",
        )

    def reserve(self, key: str, usd: float) -> None:
        """Raises if the reply could not be kept, so that the call is never sent."""
        if self._store_error:
            raise self._store_error
        if usd:
            self._check_free_space()
        self._charges.setdefault(key, []).append(0.0)
        self._charge(key, usd)

    def release(self, key: str) -> None:
        """Take back the last reservation, because the service did not charge for it."""
        self.spent_usd -= self._charges[key].pop()
        self._charged_now.pop((key, len(self._charges[key]) + 1), None)
        self._save(key)

    def store(self, key: str, raw: bytes) -> str:
        """Keep a reply. The receipt finds it again if the process dies before `settle`."""
        try:
            self.workspace.write(self._receipts / key, digest(raw).encode())
            return self.workspace.put(raw)
        except OSError as error:
            # No StoppedError yet: that would tell the runner that the call cost nothing.
            self._store_error = error
            raise

    def settle(self, replies: Mapping[str, tuple[str, float | None]]) -> None:
        """Record each key's stored reply and its cost. If that is unknown, the reservation stands.

        Settling a call twice changes nothing.
        """
        with self.workspace.transaction():
            for key, (reply, usd) in replies.items():
                self._replies[key] = reply
                self._charge(key, self._charges[key][-1] if usd is None else usd)
        # A Ctrl-C at the wrong moment leaves an outer transaction open, which is never committed.
        if not self.workspace.in_transaction:
            for key in replies:
                (self._receipts / key).unlink(missing_ok=True)

    def _recover(self) -> None:
        """Enter the replies that a killed run had stored but not settled."""
        for receipt in list(self._receipts.glob("[!.]*")):
            if (reply := _read_receipt(receipt)) and self.workspace.holds(reply):
                self._replies[receipt.name] = reply
                if self.workspace.writing:
                    self._save(receipt.name)
                    receipt.unlink(missing_ok=True)

    def _check_free_space(self) -> None:
        """A disk with room for the ledger but not for a reply would waste calls on every run."""
        disk = shutil.disk_usage(self.workspace.root)
        if disk.total and disk.free < MIN_FREE_BYTES:  # some mounts report no sizes at all
            raise StoppedError(
                f"The disk is nearly full: {disk.free / 1e6:,.0f} MB is free, and no call is paid "
                f"for with less than {MIN_FREE_BYTES / 1e6:,.0f} MB.",
                where=str(self.workspace.root),
                fix=FREE_SPACE,
            )

    def _charge(self, key: str, usd: float) -> None:
        charges = self._charges[key]
        self.spent_usd += usd - charges[-1]
        charges[-1] = self._charged_now[key, len(charges)] = usd
        self._save(key)

    def _save(self, key: str) -> None:
        record = CallRecord(self._charges.get(key, []), self._replies.get(key))
        self.workspace.put_records(CALLS, {key: record})


def _read_receipt(path: Path) -> str | None:
    try:
        return path.read_text()
    except FileNotFoundError:  # settled meanwhile by the command that holds the lock
        return None
