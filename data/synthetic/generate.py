"""Writes the SDTM of SYN-301, a made-up 24-week trial of a urate-lowering drug: `python generate.py [FOLDER]`.

Every draw comes from `Random.random`, the one sequence that Python promises to keep from version to version.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

HERE = Path(__file__).parent
DESIGN = yaml.safe_load((HERE / "design.yaml").read_text(encoding="utf-8"))
STUDY, SEED, SCREENED = "SYN-301", 301, 260
FIRST_CONSENT, CUTOFF = date(2023, 9, 4), date(2025, 1, 31)
ARMS = {0: ("PBO", "Placebo"), 50: ("SYN50", "SYN-417 50 mg"), 100: ("SYN100", "SYN-417 100 mg")}
VISITS = [(2, "DAY 1", 0), (3, "WEEK 4", 28), (4, "WEEK 8", 56), (5, "WEEK 12", 84), (6, "WEEK 24", 168)]
TREATMENT_DAYS, FOLLOW_UP_DAYS = 168, 35


class Draws(Random):
    def chance(self, probability):
        return self.random() < probability

    def between(self, low, high):
        return low + int(self.random() * (high - low + 1))

    def pick(self, options):
        return list(options)[self.between(0, len(options) - 1)]

    def around(self, middle, spread):
        return middle * (1 + spread * (self.random() + self.random() - 1))

    def blurred(self, day, month_only, year_only=0.0, unknown=0.0):
        """ISO 8601 text for a day that is sometimes only partly known."""
        draw = self.random()
        width = 0 if draw < unknown else 4 if draw < unknown + year_only else 7
        return (day.isoformat()[:width] or None) if draw < unknown + year_only + month_only else day.isoformat()


@dataclass
class Subject:
    number: int
    draws: Draws
    consent: date
    sex: str
    arm: int | None = None  # the planned daily dose; None for a screen failure
    given: int | None = None
    randomised: date | None = None
    first_dose: date | None = None
    last_dose: date | None = None
    left: date | None = None
    reason: str = "COMPLETED"  # why treatment ended
    outcome: str = "COMPLETED"  # why participation ended
    death: str | None = None
    visits: list = field(default_factory=list)
    records: dict = field(default_factory=lambda: defaultdict(list))

    def record(self, domain, **values):
        self.records[domain].append({f"{domain}SEQ": len(self.records[domain]) + 1, **values})


def days(count):
    return timedelta(days=count)


def enrol(number):
    draws = Draws(SEED * 1000 + number)
    subject = Subject(number, draws, FIRST_CONSENT + days(draws.between(0, 350)), draws.pick("MMF"))
    if draws.chance(0.06):
        subject.outcome, subject.left = "SCREEN FAILURE", subject.consent + days(draws.between(3, 12))
        return subject
    subject.arm = list(ARMS)[number % 3]
    subject.randomised = subject.consent + days(draws.between(7, 21))
    if draws.chance(0.03):
        subject.outcome, subject.left = "WITHDRAWAL BY SUBJECT", subject.randomised + days(draws.between(0, 4))
    else:
        plan_treatment(subject)
    return subject


def plan_treatment(subject):
    draws = subject.draws
    subject.given = draws.pick([dose for dose in ARMS if dose != subject.arm]) if draws.chance(0.04) else subject.arm
    subject.first_dose = subject.randomised + days(draws.pick([0, 0, 0, 0, 1, 2]))
    duration, follow_up = TREATMENT_DAYS, FOLLOW_UP_DAYS + draws.between(-5, 7)
    if draws.chance(0.28):
        duration = draws.pick([1, 83, 84]) if draws.chance(0.2) else draws.between(2, 160)
        subject.reason = draws.pick(DESIGN["reasons"])
        if subject.reason != "ADVERSE EVENT" or draws.chance(0.5):
            subject.outcome, follow_up = subject.reason, draws.between(0, 45)
    subject.last_dose = subject.first_dose + days(duration - 1)
    subject.left = subject.last_dose + days(follow_up)
    if subject.outcome == "DEATH" and subject.left <= CUTOFF:
        subject.death = draws.blurred(subject.left, 0.4)


def attend(subject):
    draws, end = subject.draws, min(subject.left, CUTOFF)
    planned = [(1, "SCREENING", subject.consent)]
    if subject.first_dose:
        for number, name, offset in VISITS:
            if not offset or not draws.chance(0.05):
                drift = draws.pick([13, 14, -14, -15]) if draws.chance(0.06) else draws.between(-3, 3)
                planned.append((number, name, subject.first_dose + days(offset and offset + drift)))
        if subject.outcome == "COMPLETED" and subject.left > planned[-1][2]:
            planned.append((7, "FOLLOW-UP", subject.left))
    for number, name, day in planned:
        subject.visits.append((number, name, day))
        if number < 7 and draws.chance(0.09):
            # Mirrored about the scheduled day, a repeat is as near to the window's target as the visit itself.
            offset = next((offset for planned_number, _, offset in VISITS if planned_number == number), 0)
            early = (subject.first_dose + days(offset) - day).days if offset else 0
            gap = 2 * early if 0 < early < 4 else draws.between(0, 6)
            subject.visits.append((number + 0.1, f"UNSCHEDULED {number}.1", day + days(gap)))
    subject.visits = sorted((visit for visit in subject.visits if visit[2] <= end), key=lambda visit: visit[::-2])
    for number, name, day in subject.visits:
        subject.record("SV", VISITNUM=number, VISIT=name, SVSTDTC=day.isoformat(), SVENDTC=day.isoformat())


def expose(subject):
    draws, end = subject.draws, min(subject.last_dose, CUTOFF)
    starts = [day for offset in (0, 28, 56, 84) if (day := subject.first_dose + days(offset)) <= end]
    for start, following in zip(starts, [*starts[1:], end + days(1)], strict=True):
        stop, kit = following - days(1), subject.given
        if start != starts[0] and draws.chance(0.015):
            kit = draws.pick([dose for dose in ARMS if dose != kit])
        spells = [(start, stop, kit)]
        if kit and start != starts[0] and (stop - start).days > 14 and draws.chance(0.1):
            pause = stop - days(draws.between(1, 12))
            spells = [(start, pause - days(1), kit), (pause, stop, 0)]
        for first, last, dose in spells:
            is_open = last == end and (subject.last_dose > CUTOFF or draws.chance(0.07))
            subject.record(
                "EX",
                EXTRT="SYN-417" if kit else "PLACEBO",
                EXDOSE=dose,
                EXDOSU="mg",
                EXDOSFRQ="QD",
                EXSTDTC=first.isoformat(),
                EXENDTC=draws.pick([None, None, None, last.isoformat()[:7]]) if is_open else last.isoformat(),
            )


def dispose(subject):
    events = [
        ("INFORMED CONSENT OBTAINED", None, subject.consent),
        ("RANDOMIZED", None, subject.randomised),
        (subject.reason, "STUDY TREATMENT", subject.last_dose),
        (subject.outcome, "STUDY PARTICIPATION", subject.left),
    ]
    for term, scope, day in events:
        if day and day <= CUTOFF:
            when = (scope == "STUDY PARTICIPATION" and subject.death) or day.isoformat()
            category = "DISPOSITION EVENT" if scope else "PROTOCOL MILESTONE"
            subject.record("DS", DSTERM=term, DSDECOD=term, DSCAT=category, DSSCAT=scope, DSSTDTC=when)


def suffer(subject):
    draws, end = subject.draws, min(subject.left, CUTOFF)
    edges = [subject.consent]
    if subject.first_dose:
        edges = [subject.first_dose - days(1), subject.first_dose, *(subject.last_dose + days(n) for n in (0, 30, 31))]
    onset = None
    for _ in range(draws.pick([0, 1, 2, 3, 4, 5, 7]) if subject.first_dose else draws.between(0, 1)):
        if not onset or not draws.chance(0.15):  # else it starts on the same day as the one before
            anywhere = subject.consent + days(draws.between(0, (end - subject.consent).days))
            onset = min(draws.pick(edges), end) if draws.chance(0.2) else anywhere
        over = onset + days(draws.pick([0, 1, 2, 4, 7, 12, 25, 60]))
        resolved = over <= end and draws.chance(0.88)
        system = draws.pick(DESIGN["events"])
        term = draws.pick(DESIGN["events"][system])
        subject.record(
            "AE",
            AETERM=term.upper(),
            AEDECOD=term,
            AEBODSYS=system,
            AESEV=None if draws.chance(0.03) else draws.pick(["MILD"] * 4 + ["MODERATE"] * 3 + ["SEVERE"]),
            AESER="Y" if draws.chance(0.05) else "N",
            AEREL=None if draws.chance(0.04) else draws.pick(DESIGN["causality"]),
            AEOUT="RECOVERED/RESOLVED" if resolved else "NOT RECOVERED/NOT RESOLVED",
            AESTDTC=draws.blurred(onset, 0.1, 0.03, 0.015),
            AEENDTC=draws.blurred(over, 0.07, 0.015) if resolved else None,
        )
    if subject.death:
        term = {"AETERM": "CARDIAC ARREST", "AEDECOD": "Cardiac arrest", "AEBODSYS": "Cardiac disorders"}
        course = {"AESEV": "SEVERE", "AESER": "Y", "AEREL": "NOT RELATED", "AEOUT": "FATAL"}
        subject.record("AE", **term, **course, AESTDTC=subject.death, AEENDTC=subject.death)


def sample(subject):
    draws = subject.draws
    liver_injury = draws.chance(0.03 + 0.0008 * (subject.given or 0))
    for code, test in DESIGN["tests"].items():
        usual, no_baseline = draws.around(test["usual"], test["spread"]), draws.chance(0.03)
        for position, (number, name, day) in enumerate(subject.visits):
            dosed = bool(subject.first_dose) and day > subject.first_dose
            if (no_baseline and not dosed) or draws.chance(0.02):
                continue
            level = draws.around(usual, 0.18)
            if dosed and code == "URATE" and day <= subject.last_dose + days(3):
                level *= 1 - 0.0038 * subject.given
            if dosed and liver_injury and test["times"] and draws.chance(0.5):
                level = test["high"][subject.sex] * draws.pick([test["times"], draws.around(test["times"], 0.6)])
            clock = f"T{8 + position:02}:{subject.number % 4 * 15:02}"
            when = day.isoformat() + ("" if draws.chance(0.05) else clock)
            when = day.isoformat()[:7] if draws.chance(0.002) else when
            timing = {"VISITNUM": number, "VISIT": name, "LBDTC": when}
            subject.record("LB", LBTESTCD=code, LBTEST=test["name"], **result(subject, test, level), **timing)


def result(subject, test, level):
    if subject.draws.chance(0.015):
        return {"LBSTAT": "NOT DONE"}
    value = round(level, test["digits"])
    reported = {"LBSTRESC": f"{value:g}", "LBSTRESN": value}
    if value < test["quantifiable"]:
        reported = {"LBSTRESC": f"<{test['quantifiable']}"}
    limits = {} if subject.draws.chance(0.01) else {"LBSTNRLO": test["low"], "LBSTNRHI": test["high"][subject.sex]}
    return {**reported, "LBSTRESU": test["unit"], **limits}


def measure(subject):
    draws = subject.draws
    height = round(draws.around(176 if subject.sex == "M" else 163, 0.09))
    index = draws.pick([24.96, 25, 29.96, 30]) if draws.chance(0.08) else draws.around(29, 0.3)
    pressure, unweighed = draws.around(134, 0.15), draws.chance(0.02)
    for number, name, day in subject.visits:
        readings = [("SYSBP", "Systolic Blood Pressure", round(draws.around(pressure, 0.08)), "mmHg") for _ in range(2)]
        if number == 1 and not draws.chance(0.02):
            readings.append(("HEIGHT", "Height", height, "cm"))
        if number > 2 or not unweighed:
            weight = draws.around(index * height * height / 10_000, 0 if number == 2 else 0.03)
            readings.append(("WEIGHT", "Weight", round(weight, 1), "kg"))
        for code, test, value, unit in readings:
            found = {"VSSTAT": "NOT DONE"} if draws.chance(0.03) else {"VSSTRESN": value, "VSSTRESU": unit}
            subject.record("VS", VSTESTCD=code, VSTEST=test, **found, VISITNUM=number, VISIT=name, VSDTC=str(day))


def birthday(subject):
    draws, reference = subject.draws, subject.randomised or subject.consent
    if draws.chance(0.015):
        return date(draws.pick([1948, 1960, 1972]), 2, 29)
    if draws.chance(0.14) and (reference.month, reference.day) != (2, 29):
        return reference.replace(year=reference.year - draws.pick([65, 75])) + days(draws.between(-1, 1))
    return reference - days(draws.between(30 * 365, 86 * 365))


def describe(subject):
    draws, born, consent = subject.draws, birthday(subject), subject.consent
    site = draws.pick(DESIGN["sites"])
    planned, actual = ARMS.get(subject.arm, (None, None)), ARMS.get(subject.given, (None, None))
    first_dose = subject.first_dose and subject.first_dose.isoformat()
    ended = subject.first_dose and subject.left <= CUTOFF
    untreated = "ASSIGNED, NOT TREATED" if subject.randomised else "SCREEN FAILURE"
    subject.record(
        "DM",
        SUBJID=f"{subject.number:04}",
        RFSTDTC=first_dose,
        RFENDTC=(subject.death or subject.left.isoformat()) if ended else None,
        RFICDTC=consent.isoformat(),
        DTHDTC=subject.death,
        DTHFL="Y" if subject.death else None,
        SITEID=site,
        BRTHDTC=draws.blurred(born, 0.06, 0.04),
        AGE=consent.year - born.year - ((consent.month, consent.day) < (born.month, born.day)),
        AGEU="YEARS",
        SEX=subject.sex,
        RACE=draws.pick(["WHITE"] * 8 + ["ASIAN", "BLACK OR AFRICAN AMERICAN"] * 2 + ["MULTIPLE", "NOT REPORTED"]),
        ARMCD=planned[0],
        ARM=planned[1],
        ACTARMCD=actual[0],
        ACTARM=actual[1],
        ARMNRS=None if first_dose else untreated,
        COUNTRY=DESIGN["sites"][site],
    )


def generate():
    """Each domain as an Arrow table, with its labels in the fields' metadata."""
    rows = defaultdict(list)
    for number in range(1, SCREENED + 1):
        subject = enrol(number)
        for step in (describe, attend, dispose, suffer, sample, measure, *([expose] if subject.first_dose else [])):
            step(subject)
        identifier = f"{STUDY}-{subject.records['DM'][0]['SITEID']}-{number:04}"
        for domain, records in subject.records.items():
            rows[domain] += [{"STUDYID": STUDY, "DOMAIN": domain, "USUBJID": identifier, **one} for one in records]
    return {domain: table(rows[domain], labels) for domain, labels in DESIGN["domains"].items()}


def table(rows, labels):
    numeric = ("SEQ", "AGE", "DOSE", "VISITNUM", "STRESN", "STNRLO", "STNRHI")
    schema = pa.schema(
        pa.field(name, pa.float64() if name.endswith(numeric) else pa.string(), metadata={"label": label})
        for name, label in (DESIGN["identifiers"] | labels).items()
    )
    return pa.Table.from_pylist(sorted(rows, key=lambda row: row["USUBJID"]), schema)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else HERE / "sdtm"
    folder.mkdir(parents=True, exist_ok=True)
    for domain, content in generate().items():
        pq.write_table(content, folder / f"{domain.lower()}.parquet", compression="zstd")
