"""The synthetic problems of the literature, by the names it gives them."""

from collections.abc import Callable

from dmo_service.problems.suites import cec2015, ctp, dcf, df, fda, pps
from dmo_service.problems.suites.formula import Formula

_PPS: dict[str, Callable[..., Formula]] = {
    "F5": pps.F5,
    "F6": pps.F6,
    "F7": pps.F7,
    "F8": pps.F8,
    "F9": pps.F9,
    "F10": pps.F10,
}

FORMULAS: dict[str, Formula] = {
    **{f"FDA{number}": getattr(fda, f"FDA{number}")() for number in range(1, 6)},
    "dMOP1": fda.DMOP1(),
    "dMOP2": fda.DMOP2(),
    "dMOP3": fda.DMOP3(),
    "dMOP2_cec": fda.DMOP2Cec(),
    "dMOP3_cec": fda.DMOP3Cec(),
    **{name: kind() for name, kind in _PPS.items()},
    **{f"{name}_code": kind(authors_code=True) for name, kind in _PPS.items()},
    "DIMP2": cec2015.DIMP2(),
    "HE2": cec2015.HE2(),
    "HE7": cec2015.HE7(),
    "HE9": cec2015.HE9(),
    "FDA5_iso": cec2015.FDA5Iso(),
    "FDA5_dec": cec2015.FDA5Dec(),
    "dMOP2_iso": cec2015.DMOP2Iso(),
    "dMOP2_dec": cec2015.DMOP2Dec(),
    **{f"DF{number}": getattr(df, f"DF{number}")() for number in range(1, 15)},
    "CTP1": ctp.CTP1(),
    **{f"CTP{number}": ctp.CTP(number) for number in range(2, 8)},
    "DCTP1": ctp.DCTP1(),
    **{f"DCTP{number}": ctp.DCTP(number) for number in range(2, 8)},
    **{f"DCF{number}": getattr(dcf, f"DCF{number}")() for number in range(1, 11)},
}
