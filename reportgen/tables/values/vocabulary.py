"""The currencies, scale words, units and periods that are known, by their spellings."""


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {spelling: key for key, spellings in table.items() for spelling in spellings.split()}


_CODES = (
    "USD EUR GBP CHF JPY CNY INR CAD AUD NZD SGD HKD TWD KRW BRL MXN ARS CLP COP PEN UYU RUB UAH "
    "BYN KZT PLN CZK HUF RON BGN RSD HRK SEK NOK DKK ISK TRY ILS AED "
    "SAR QAR KWD BHD OMR JOD EGP MAD "
    "TND ZAR NGN KES GHS PKR BDT LKR NPR IDR MYR THB VND PHP AZN GEL AMD UZS IRR"
)
# Any other sign in Unicode's block of currencies stands for itself.
CURRENCIES = {sign: sign for sign in (*map(chr, range(0x20A0, 0x20C1)), *"֏؋៛")}
CURRENCIES |= {code.lower(): code for code in _CODES.split()} | _by_spelling(
    {"USD": "us$ u$s u$d", "EUR": "€ euro euros евро", "GBP": "£", "CHF": "fr sfr"}
    | {"JPY": "円 yen", "CNY": "rmb yuan", "INR": "₹", "CAD": "c$ ca$", "AUD": "a$ au$"}
    | {"NZD": "nz$", "SGD": "s$", "HKD": "hk$", "TWD": "nt$", "KRW": "₩ 원", "BRL": "r$ reais"}
    | {"MXN": "mx$", "RUB": "₽ руб рублей р", "UAH": "₴ грн", "KZT": "₸ тг", "PLN": "zł zl"}
    | {"CZK": "kč", "RON": "lei", "BGN": "лв", "TRY": "₺ tl", "ILS": "₪", "NGN": "₦", "ZAR": "r"}
    | {"IDR": "rp", "MYR": "rm", "THB": "฿ baht บาท", "VND": "₫ đ vnđ", "PHP": "₱", "BDT": "৳"}
    | {"GEL": "₾", "AZN": "₼", "AMD": "֏"}
    | {"$": "$ dollars", "¥": "¥", "元": "元", "kr": "kr", "Rs": "rs rupees", "Ft": "ft"}
)
# The currencies that a shared sign may stand for.
SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP", "UYU"),
    "¥": ("JPY", "CNY", "元"),
    "元": ("CNY", "TWD"),
    "kr": ("SEK", "NOK", "DKK", "ISK"),
    "Rs": ("INR", "PKR", "LKR", "NPR"),
    "Ft": ("HUF",),
}
SCALES = _by_spelling(
    {
        "1e3": "k thousand thousands tsd tausend mila тыс тысяч тис tys tis bin ribu rb "
        "ezer nghìn 千 천",
        "1e4": "万 萬 만",
        "1e5": "l lac lacs lakh lakhs",
        "1e6": "m mm mn mi mio mill mln million millions millionen milioni millones millón milhões "
        "milhão millió miljoen milj milyon млн миллион миллиона миллионов "
        "juta jt triệu tr 百万 ล้าน",
        "1e7": "cr crore crores 千万",
        "1e8": "亿 億 억",
        "1e9": "b bn billion mrd mld milliard milliards miliar milyar млрд tỷ arab",
        # A thousand in Spanish and Portuguese, a million in English and Czech.
        "1": "mil",
    }
)
MIL_IS_MILLION = ("USD", "GBP", "AUD", "NZD", "CAD", "SGD", "HKD", "MYR", "ZAR", "CZK", "RON")
MIL_IS_THOUSAND = ("BRL", "EUR", "MXN", "ARS", "CLP", "COP", "PEN", "UYU")
# Each unit's quantity, and its size in that quantity's first unit.
UNITS = {
    "m²": ("area", 1.0),
    "ft²": ("area", 0.09290304),
    "yd²": ("area", 0.83612736),
    "acres": ("area", 4046.8564224),
    "ha": ("area", 10_000.0),
    "坪": ("area", 400 / 121),
    "km": ("length", 1000.0),
    "mi": ("length", 1609.344),
    "m": ("length", 1.0),
    "ft": ("length", 0.3048),
    "cm": ("length", 0.01),
    "mm": ("length", 0.001),
    "kW": ("power", 1.0),
    "hp": ("power", 0.745699872),
    "PS": ("power", 0.73549875),
    "l": ("volume", 1.0),
    "cc": ("volume", 0.001),
    "kg": ("mass", 1.0),
    "lb": ("mass", 0.45359237),
    "years": ("time", 12.0),
    "months": ("time", 1.0),
    "days": ("time", 12 / 365.25),
    "hours": ("time", 12 / 365.25 / 24),
    "min": ("time", 12 / 365.25 / 24 / 60),
}
UNIT_SPELLINGS = {unit.lower(): unit for unit in UNITS} | _by_spelling(
    {"m²": "sqm sqmt sqmeter sqmeters squaremeters squaremetres qm mq kvm м² квм 平米 平方米 平"}
    | {"ft²": "sqft sft sf sqfeet squarefeet", "yd²": "sqyd sqyds sqyrd sqyard sqyards"}
    | {"acres": "acre ac", "ha": "hectare hectares", "km": "kms kilometers kilometres км 公里"}
    | {"mi": "mile miles", "m": "м meters metres", "ft": "feet", "hp": "bhp", "PS": "cv ch лс"}
    | {"l": "л litre litres liter liters", "cc": "ccm cm³", "lb": "lbs", "kg": "кг"}
    | {"years": "year yr yrs", "months": "month", "days": "day", "hours": "hour hr hrs"}
    | {"min": "mins minute minutes", "坪": "평 tsubo ping"}
)
PERIODS = {
    "m²": r"m²|м²|sq\.? ?m|\bqm|psm|平",
    "ft²": r"ft²|sq\.? ?f|psf|\bsf\b",
    "week": r"week|\bwk\b|\b(pp)?p[./]?w\b|/ ?w\b|woche|semaine|semana|周",
    "month": r"month|\bmo\b|\bmth\b|\b(pp)?p[./]?c?m\b|/ ?m\b|"
    r"monat|mtl|mois|\bm[eê]s[e]?\b|maand|mnd|мес|月",
    "year": r"year|\byr\b|annu|\bp[./]?a\b|jahr|\ban\b|\bañ?o\b|год|年",
    "day": r"night|\bda(y|ily)\b|nacht|\btag\b|nuit|jour|noche|noite|\bd[ií]a\b|сут|天|晚",
    "person": r"\bpp(p[./]?(w|c?m|n))?\b|\bper (person|room|head)\b",
    "from": r"\+$|\b(from|starting|onwards|ab|desde|partir|vanaf|от|od)\b|起",
}
