"""What CDISC's names mean. This is the only such list: to teach clinic a name, add it here.

Most entries are `Names`, which are tested with `in`: `"TRT01P" in TREATMENTS`.
"""

import re
from collections.abc import Iterable


class Names:
    """A set of names, given as regular expressions. `--` stands for an SDTM domain's prefix."""

    def __init__(self, *patterns: "str | Names") -> None:
        texts = [part if isinstance(part, str) else part.pattern for part in patterns]
        self.pattern: str = "|".join(texts).replace("--", "[A-Z]{2}")

    def __contains__(self, name: str) -> bool:
        return re.fullmatch(self.pattern, name.upper()) is not None


# Datasets

_DOMAIN = (
    "AE|AG|BE|BS|CE|CM|CO|CP|CV|DA|DD|DE|DI|DM|DO|DR|DS|DT|DU|DV|DX|EC|EG|EX|FA|FT|GF|HO|IE|IS|"
    "LB|MB|MH|MI|MK|ML|MO|MS|NV|OE|OI|PC|PE|PP|PR|QS|RE|RP|RS|SC|SE|SM|SR|SS|SU|SV|TA|TD|TE|TI|"
    "TM|TR|TS|TU|TV|UR|VS|"
    "(?!XX|YY|ZZ)[XYZ][A-Z]"  # a sponsor's own
)
SDTM_DATASETS = Names(_DOMAIN, "(FA|LB|QS)[A-Z]{2}", "SUPP(?!AD)[A-Z]{2,4}", "RELREC|RELSUB")
ADAM_DATASETS = Names("(?!ADAM$)AD[A-Z0-9]{2,6}")
DATASETS = Names(SDTM_DATASETS, ADAM_DATASETS)
SUBJECT_LEVEL_DATASETS = ("ADSL", "DM")  # one row for each subject
TRIAL_DESIGN_DATASETS = ("TA", "TD", "TE", "TI", "TM", "TV")  # no row is about a subject

# Subjects and other identifiers

SUBJECT = "USUBJID"
SUBJECT_IDS = (SUBJECT, "SUBJID")
IDENTIFIERS = Names(r"(?!STUDYID)\w*(ID|IDVARVAL|LOT|SEQ)")  # of a subject, a site or a record
SEQUENCE_NUMBERS = Names("--SEQ")
REQUIRED_IN_EVERY_DATASET = ("STUDYID", SUBJECT)
REQUIRED_IN_ADSL = ("SUBJID", "SITEID", "AGE", "AGEU", "SEX", "RACE", "ARM", "TRT01P")
# SDTM variables, besides identifiers, that may never be missing.
REQUIRED_IN_SDTM = Names(
    "SITEID|SEX|COUNTRY|VISITNUM|QVAL|QORIG|ETCD|SESTDTC|--(TERM|TRT)|(AE|DS)DECOD",
    "(QS|IE|FT)CAT|IE(ORRES|STRESC)",
)
# What a dictionary gives a reported term. All of it is missing until the term has been coded.
CODING = Names("(AE|MH|CE|CM|PR)(DECOD|BODSYS|BDSYCD|PTCD|(SOC|LLT|HLT|HLGT|CLAS)(CD)?)")

# What tells a dataset's rows apart, in the order in which people reach for keys.
USUAL_KEYS = (
    Names(SUBJECT),
    Names("SUBJID"),
    Names("PARAMCD"),
    Names("--TESTCD|QNAM|--PARMCD"),
    Names("BASETYPE|APERIOD"),
    Names("AVISIT"),
    Names("AVISITN"),
    Names("ATPTN?"),
    Names(r"\w*SEQ"),
    Names("IDVARVAL"),
    Names("ADT|ASTDT"),
    Names("DTYPE"),
    Names("VISITNUM"),
    Names("VISIT"),
    Names("--TPTNUM"),
    Names("ADTM|--DTC|--STDTC"),
    Names(r"\w*(ID|TERM|DECOD|BODSYS)"),
)

# Treatments and exposure

TREATMENTS = Names(
    "(ACT)?ARM(CD|N|UD)?",
    r"TRT(\d\d|SEQ)?([PA](G\d+)?N?|N|CD)?",
    r"(TR\d\d|TSEQ)[PA]G\d+N?",
    r"DOSE\d*[PA]",
)
# The variables that results are split by, with the first choice first.
ARM_VARIABLES = ("TRTA", "TRT01A", "TRTP", "TRT01P", "ARM")
# Where the SDTM has each subject's planned, actual and given treatment: a domain and a variable.
ARM_SOURCES = (("DM", "ARM"), ("DM", "ARMCD"), ("DM", "ACTARM"), ("EX", "EXTRT"))
# A search for the values of ARM that stand for no treatment, such as "Screen Failure".
NO_ARM = r"(?i)screen|scrnfail|not ?ass|not ?tre?a?t|unplan"
# Doses, and what else follows from the treatment that was given.
EXPOSURE = Names(
    r"(E[XC]|P[CP]|DA)(TRT|DOS\w+|ROUTE|LOT|ORRES|STRES[CN])",
    r"(CUM|TOT|AVG|MEAN|MAX|MIN|LAST|PLAN|ACT)?DOSE?(\d*[PAU]|CUM[PA]?|TOT|INT)?",
    "AVGDD|ETCD|ELEMENT",
)
REVEALS_ARM = Names(TREATMENTS, EXPOSURE)

# Flags

# ADaM's own subject-level population flags, which are Y or N and never blank.
STANDARD_POPULATION_FLAGS = ("SAFFL", "ITTFL", "FASFL", "PPROTFL", "RANDFL", "COMPLFL", "ENRLFL")
# Add a sponsor's own flag here, and how a table's title names it to POPULATION_WORDS. This also
# has the numeric twins, and the record-level and parameter-level flags.
POPULATION_FLAGS = Names(
    r"(FAS|SAF|M?ITT|PPROT|PPS?|COMPL|COMP\d+|RAND|ENRL|EFF|PK|PKAS|EVAL)\d*[RP]?F[LN]"
)
# How a table's title names the population of each flag, as a pattern.
POPULATION_WORDS = {
    "SAFFL": r"safety(?= (?:analysis )?(?:population|set)|\)?$)|treated|ASaT|APaT",
    "ITTFL": r"(?<!modified )(?:intent(?:ion)?[- ]to[- ]treat|ITT)",
    "MITTFL": r"modified (?:intent(?:ion)?[- ]to[- ]treat|ITT)|mITT",
    "FASFL": r"full analysis set|FAS",
    "PPROTFL": r"per[- ]protocol",
    "RANDFL": r"randomi[sz]ed",
    "ENRLFL": r"enrolled",
    "EFFFL": r"efficacy(?= (?:analysis )?(?:population|set)|\)?$)",
}
RECORD_SELECTION_FLAGS = ("TRTEMFL", "ANL01FL")  # with a population, they pick a table's rows
FLAGS = Names(r"\w+(FL|FN|DTF|TMF)", "--(SER|OCCUR|PRESP|FAST)")
# What a flag may hold besides a blank. The first entry that has the name applies.
FLAG_VALUES = (
    (Names(r"ABLFL|ANL\d\dFL"), ("Y",)),
    (Names(r"\w+FL"), ("Y", "N")),
    (Names(r"\w+DTF"), ("Y", "M", "D")),
    (Names(r"\w+TMF"), ("H", "M", "S")),
)

# Results

CENSORING = "CNSR"
ANALYSIS_VALUES = Names("AVALC?|BASEC?|P?CHG", CENSORING)
RESULTS = Names(
    ANALYSIS_VALUES,
    r"B?R2\w+|P?BCHG|(AVAL|BASE|P?CHG)CAT?\d+N?|[AB](NRIND|TOXGR)\w*|SHIFT\d+N?|M?CRIT\d+\w*",
    "--(ORRES|STRES[CN]|NRIND|TOXGR|SEV|OUT)|QVAL",
    "RESULT|VALUE|SCORE|RESPONSE",
)
# The limits that a result is judged against.
REFERENCE_LIMITS = Names(r"A(NR|\d+)(LO|HI)C?|--(OR|ST)NR(LO|HI)")
# CDISC has no names for statistics. These are the ones that programmers give them.
STATISTICS = Names(
    r"(\w+_)?(P|P_VALUE|PROB\w*|[LU]CLM?|CI\w{0,5}|LOWER|UPPER|HR|OR|RR|SD|SE|CV|DF)(_\w+|\d+)?",
    r"(\w+_)?(N|COUNT|Q|MIN|MAX|EST|ESTIMATE|DIFF|STD|STDERR|STAT|PCT|PERCENT|RATE|RATIO)(_\w+|\d+)?",
    r"\w*(MEAN|MEDIAN|PVAL)\w*",
)
# Each baseline variable, and the variable that it copies from the baseline record.
BASELINE_OF = {"BASE": "AVAL", "BASEC": "AVALC", "BNRIND": "ANRIND", "BTOXGR": "ATOXGR"}

# Units, codes, terms and dates

UNITS = Names(r"--(ORRESU|STRESU|DOSU)|(AGE|AVAL|AW|DOSE\d*|\w*DUR|\w*RELT?M?)U|\w*UNITS?")
# They say what was measured and when, so their values go together.
DESIGN = Names(
    "--(TESTCD|TEST|S?CAT|ORRESU|STRESU|TPT|TPTNUM|TPTREF|ELTM)",
    "VISIT|VISITNUM|VISITDY|QNAM|QLABEL|IDVAR|DSDECOD|PARAM|PARAMCD|PARAMN|AVISITN?",
)
# The standard gives each of these a short list of values, so no value describes one subject.
CONTROLLED = Names(
    DESIGN,
    "--(NRIND|STAT|SPEC|POS|LAT|FAST|SEV|SER|REL|ACN|OUT|TOXGR|OCCUR|PRESP)",
    "--(DOSU|DOSFRM|DOSFRQ|ROUTE|EVAL|STRF|ENRF|STRTPT|ENRTPT|BLFL|LOBXFL|DRVFL)",
    "STUDYID|R?DOMAIN|EPOCH|SEX|RACE|ETHNIC|AGEU|COUNTRY|DTHFL|QORIG|QEVAL|TSPARMCD|TSPARM",
    "(ACT)?ARM(CD)?|ARMNRS|E[XC](TRT|DOSE)|ETCD|ELEMENT",
)
# Dictionary terms and results as text. A rare value may describe one subject.
TERMS = Names("--(DECOD|BODSYS|SOC|LLT|HLT|HLGT|CLAS|ORRES|STRESC|LOC|METHOD)", "QVAL")
# Whatever programs select or group rows by, so that its exact spelling matters.
CODES = Names(
    CONTROLLED,
    TERMS,
    IDENTIFIERS,
    r"\w*(CD|DECOD|BODSYS|GR\d+N?|CAT\d*N?|IND|TYPE?)",
    r"ATPTN?|APHASEN?|APERIODC?|ASEVN?|ARELN?|SRC(DOM|VAR)|(SMQ|CQ)\d\d\w+|EO[ST]\w*STT|DC\w*REAS",
)
# Each SDTM variable whose value settles that of another, one to one.
PAIRED_WITH = {
    "ARM": "ARMCD",
    "ARMCD": "ARM",
    "ACTARM": "ACTARMCD",
    "ACTARMCD": "ACTARM",
    "VISITNUM": "VISIT",
}
# What somebody wrote down in their own words.
FREE_TEXT = Names(
    r"--(TERM|MODIFY|INDC|REASND|ACNOTH)|CMTRT|COVAL\d*", r"\w*(COMMENT|NOTE|REASP)S?"
)
DATES = Names(r"\w*(DTC|DTM|DT|TM|DAT|DATE)")

# Types

ALWAYS_NUMERIC = Names(r"\w+(DT|DTM|DY|FN)|AVAL|P?CHG", CENSORING)
ALWAYS_TEXT = Names(
    r"\w+(FL|DTF|TMF)|PARAM(CD)?",
    r"\w*((STUDY|SUBJ|SITE|INV|SP|GRP|REF|LNK)ID|DTC|ORRES|STRESC|AVALC|BASEC|IDVARVAL|QVAL)",
)

# Where an SDTM variable lives

IN_DM = Names(
    "STUDYID|U?SUBJID|RF(X?ST|X?EN|IC|PEN)DTC|DTHDTC|DTHFL|SITEID|INVID|INVNAM|BRTHDTC",
    "AGEU?|SEX|RACE|ETHNIC|(ACT)?ARM(CD)?|ARMNRS|ACTARMUD|COUNTRY",
)
IN_ITS_DOMAIN = Names(
    f"({_DOMAIN})(SEQ|GRPID|REFID|SPID|LNKID|TERM|TRT|MODIFY|DECOD|S?CAT|BODSYS|SOC|LLT|HLG?T|"
    "TEST(CD)?|ORRESU?|ORNR(LO|HI)|STRES[CNU]|STNR(LO|HI)|NRIND|STAT|REASND|BLFL|LOBXFL|POS|LOC|"
    "SPEC|METHOD|EVAL|SEV|SER|REL|ACN|OUT|TOX(GR)?|DOS(E|U|FRM|FRQ|TXT|TOT)|ROUTE|INDC|CLAS|"
    "OCCUR|PRESP|(ST|EN)?(DTC|DY)|(ST|EN)(RF|RTPT|TPT)|TPT(NUM)?|DUR)"
)
IN_MANY_DOMAINS = Names(
    "STUDYID|R?DOMAIN|USUBJID|VISIT(NUM|DY)?|EPOCH|TAETORD|ETCD|ELEMENT",
    "IDVAR(VAL)?|QNAM|QLABEL|QVAL",
)

# Formulas

# What ADaM defines a name to be, as one SQL expression over the same row. Dates count in days.
FORMULAS = {
    "CHG": "AVAL - BASE",
    "PCHG": "100 * (AVAL - BASE) / NULLIF(BASE, 0)",
    "BCHG": "BASE - AVAL",
    "PBCHG": "100 * (BASE - AVAL) / NULLIF(AVAL, 0)",
    "R2BASE": "AVAL / NULLIF(BASE, 0)",
    "R2ANRLO": "AVAL / NULLIF(ANRLO, 0)",
    "R2ANRHI": "AVAL / NULLIF(ANRHI, 0)",
    "R2A1LO": "AVAL / NULLIF(A1LO, 0)",
    "R2A1HI": "AVAL / NULLIF(A1HI, 0)",
    "TRTDURD": "TRTEDT - TRTSDT + 1",
}

# What custom derives a name from, where no formula says it. \1 is the part of the name in brackets.
CUSTOMARY_INPUTS = {
    r"AVAL": "DTYPE LBSTRESN VSSTRESN EGSTRESN QSSTRESN",
    r"AVALC": "DTYPE LBSTRESC VSSTRESC EGSTRESC QSSTRESC",
    r"EVNTDESC|CNSDTDSC|SRC(DOM|VAR|SEQ)": "CNSR",
    r"PCHG": "CHG",
    r"BASE(C?)": r"AVAL\1 ABLFL",
    r"BNRIND": "ANRIND ABLFL",
    r"ANRIND": "AVAL ANRLO ANRHI A1LO A1HI",
    r"SHIFT\d+": "ANRIND BNRIND",
    r"R2(A\w+)": r"AVAL \1",
    r"BR2(A\w+)": r"BASE \1",
    r"ABLFL": "ADT ADY AVAL",
    r"ANL\d\dFL": "AVISIT AVISITN ADY AWTDIFF",
    r"AOCC\w*FL": "TRTEMFL ASTDT",
    r"AWTDIFF": "ADY AWTARGET",
    r"TRTEMFL": "ASTDT TRTSDT",
    r"BMIBL": "WEIGHTBL HEIGHTBL",
    r"TRTDUR": "TRTSDT TRTEDT",
    r"ADURN": "ASTDT AENDT",
    r"AVISITN?": "ADY",
    r"(\w*)DY": r"\1DT TRTSDT",
    r"(\w+DT)F": r"\1",
    r"(\w+DT)": r"\1M",
    r"(\w+DUR)U": r"\1N",
    r"(\w+?)(GR|CAT)\d+N?": r"\1",
    r"(\w+)FN": r"\1FL",
    r"PARAMN?": "PARAMCD",
    r"(\w+CA)(\d+)N": r"\1T\2",
    r"(\w+)N": r"\1",
}
# The variables of ADSL that other datasets copy under another name.
SUBJECT_LEVEL_NAMES = {"TRTP": "TRT01P", "TRTPN": "TRT01PN", "TRTA": "TRT01A", "TRTAN": "TRT01AN"}
# Each of these picks one among a subject's records.
RECORD_FLAGS = Names(r"ABLFL|ANL\d\dFL|AOCC\w*FL")
# These depend on the subject's other rows.
ACROSS_ROWS = Names(RECORD_FLAGS, "BASEC?|BNRIND|BTOXGR|ASEQ")
# In a dataset of times to an event, these all come from one chosen record.
OF_THE_EVENT = ("ADT", CENSORING, "EVNTDESC", "CNSDTDSC", "SRCDOM", "SRCVAR", "SRCSEQ")
# These divide a dataset's rows into kinds, which programs often treat apart.
ROW_STRUCTURE = ("DTYPE", "PARAMCD", "ABLFL", "AVISIT", "ATPT", "BASETYPE", "PARCAT1")
# The decimals of these are no measure: visit 4.1 is not nearly visit 4.2.
NUMBERED_CODES = Names(r"\w*(NUM|SEQ|CD|ID)|(AVISIT|PARAM|ATPT)N")


def customary_inputs(name: str) -> list[str]:
    """The variables that a name is usually derived from. A dataset may lack any of them."""
    inputs = []
    for pattern, template in CUSTOMARY_INPUTS.items():
        if match := re.fullmatch(pattern, name):
            inputs += match.expand(template).split()
    return inputs + formula_inputs(name)


def formula_inputs(name: str) -> list[str]:
    """The variables that a name's standard formula reads, in order. Empty if it has none."""
    words = re.findall(r"\b[A-Z]\w*\b(?!\()", FORMULAS.get(name.upper(), ""))
    return list(dict.fromkeys(words))


def flag_values(name: str) -> tuple[str, ...] | None:
    """What a flag of this name may hold besides a blank. None if the name is not a flag's."""
    for names, values in FLAG_VALUES:
        if name in names:
            return values
    return None


def is_population_flag(name: str, label: str | None = None) -> bool:
    """By its name, or by a flag's label that speaks of a population or an analysis set."""
    if name in POPULATION_FLAGS:
        return True
    names_a_population = re.search(r"(?i)population|analysis set", label or "") is not None
    return name in FLAGS and names_a_population


def numbered_domains(names: Iterable[str]) -> list[str]:
    """The domains whose sequence numbers are among these variables, as AE for AESEQ."""
    return [name[:2] for name in names if name[2:] == "SEQ"]


def usual_domain(name: str) -> str | None:
    """The SDTM domain that a variable of this name belongs to by the standard."""
    if name in IN_DM:
        return "DM"
    if name in IN_ITS_DOMAIN:
        return name[:2].upper()
    return None
