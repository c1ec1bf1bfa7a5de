"""The `[schedule]` table."""

from datetime import UTC, datetime, tzinfo
from typing import Annotated
lazy from zoneinfo import ZoneInfo, available_timezones

from msgspec import Meta
lazy from cronsim import CronSim, CronSimError

from reportgen.errors import did_you_mean
from reportgen.study.section import Section

NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Schedule(Section, frozen=True, kw_only=True):
    """When the study runs by itself."""

    cron: str
    timezone: str = "UTC"
    retries: Annotated[int, Meta(ge=0, le=10)] = 3
    timeout_minutes: Annotated[float, Meta(gt=0, le=10_000)] = 60
    cluster: str | None = None

    def __post_init__(self) -> None:
        self._check_cron()
        self._check_zone()

    @property
    def expression(self) -> str:
        """The five fields, also for a name such as `@daily`."""
        return NAMED.get(self.cron.strip().lower(), " ".join(self.cron.split()))

    @property
    def zone(self) -> tzinfo:
        """The zone whose wall clock the expression reads."""
        return ZoneInfo(self.timezone)

    def _check_cron(self) -> None:
        # cronsim would take a sixth field for seconds, and shift the meaning of the others.
        if len(self.expression.split()) != 5:
            raise ValueError(
                'cron must be five fields (minute, hour, day, month, weekday) like "0 8 * * 1", '
                f'or one of {", ".join(NAMED)}; not "{self.cron}"'
            )
        try:
            next(CronSim(self.expression, datetime.now(UTC)))
        except CronSimError as error:
            raise ValueError(f'cron "{self.cron}" has a {str(error).lower()}') from None
        except StopIteration:
            raise ValueError(f'cron "{self.cron}" names a day that never comes') from None

    def _check_zone(self) -> None:
        try:
            _ = self.zone
        except KeyError, ValueError, OSError:
            hint = did_you_mean(self.timezone, sorted(available_timezones()))
            raise ValueError(
                f'timezone "{self.timezone}" is unknown.{hint or " Write it like Europe/Paris."}'
            ) from None
