"""Words that cells hold, by language. Each is a pattern, and none decides a role by itself."""

from collections.abc import Mapping


def merged(by_language: Mapping[str, str]) -> str:
    """The words of every language."""
    return " ".join(by_language.values())


# A street's kind follows its name, comes before it, or is joined to its end.
STREET_AFTER = {
    "en": "street st avenue ave av road rd lane ln drive dr boulevard blvd way court ct close "
    "place pl terrace crescent parkway pkwy highway hwy circle cir mews marg",
    "hu": "utca út",
    "tr": "sokak sokağı sk caddesi cad cd bulvarı",
    "ru": "улица проспект переулок шоссе",
    "other": "iela gatvė tänav ulica cesta",
}
STREET_BEFORE = {
    "fr": "rue avenue av boulevard bd chemin impasse allée quai route",
    "es": "calle c/ avenida avda paseo carrera carrer camino",
    "pt": "rua travessa alameda estrada praça",
    "it": "via viale piazza corso vicolo largo",
    "pl": "ul ulica aleja",
    "ru": "ул улица проспект пр-т пер вул вулиця",
    "other": "jl jalan strada str đường οδός شارع רחוב ถนน",
}
STREET_ENDINGS = {
    "de": "straße strasse str weg gasse platz allee",
    "nl": "straat laan gracht plein kade singel",
    "nordic": "gatan vägen gata gade vej veien vegen katu kuja",
}

# The commonest given names, in lower case and without accents.
GIVEN_NAMES = {
    "en": "james john robert michael william david richard joseph thomas charles chris daniel "
    "christopher matthew anthony mark paul steven steve andrew kevin brian george edward jason "
    "ryan eric stephen scott ben sam alex jack peter tom mike dave bob jim joe tim nick oliver "
    "harry mary patricia jennifer linda elizabeth barbara susan jessica sarah karen lisa nancy "
    "sandra ashley emily michelle amanda melissa rebecca laura amy angela emma nicole helen "
    "rachel kate jane ann anne alice claire lucy sophie hannah julie",
    "de": "hans klaus jurgen wolfgang stefan andreas uwe frank markus dieter lukas felix jan "
    "matthias florian ursula monika petra sabine claudia julia katrin anna lena heike birgit",
    "fr": "jean pierre michel philippe alain nicolas francois jacques laurent julien louis marie "
    "nathalie isabelle sylvie catherine francoise camille celine",
    "es_pt": "jose juan luis carlos antonio manuel francisco javier miguel pedro jorge pablo diego "
    "fernando rafael joao paulo lucas marcos maria ana carmen lucia isabel marta elena rosa sofia "
    "juliana fernanda paula beatriz",
    "it": "giuseppe giovanni marco luca andrea francesco alessandro roberto mario matteo paolo "
    "giulia francesca chiara sara paola",
    "nl_nordic": "pieter willem kees henk sanne lars erik anders johan per nils ole ingrid karin "
    "eva kirsten mikko juha matti timo",
    "slavic": "piotr krzysztof andrzej tomasz pawel marek katarzyna agnieszka malgorzata jiri petr "
    "pavel jana ivan sergey dmitry olga irina natalia иван сергей александр андрей дмитрий алексей "
    "владимир михаил елена ольга наталья анна мария ирина татьяна",
    "hu_ro": "laszlo istvan jozsef zoltan gabor katalin ion gheorghe mihai ioana",
    "tr_ar": "mehmet mustafa ahmet ali murat ayse fatma zeynep mohammed mohamed muhammad ahmed "
    "omar hassan khalid fatima aisha محمد أحمد احمد علي خالد عبد فاطمة سارة عمر",
    "he": "דוד משה יוסף אברהם יעקב שרה רחל",
    "in": "amit rahul rajesh sanjay suresh ramesh anil sunil vijay deepak ravi priya pooja neha",
    "other": "nguyen tran pham wang zhang chen liu kim budi agus siti γιωργος νικος μαρια",
}
# In these scripts the family name comes first, and a few cover most people.
FAMILY_NAMES = {
    "zh": "[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林高"
    "罗羅郑鄭梁谢謝宋唐许許蔡韩冯邓曹彭曾]",
    "ja": "佐藤 鈴木 高橋 田中 伊藤 渡辺 山本 中村 小林 加藤 吉田 山田 佐々木 山口 松本 井上 木村",
    "ko": "[김이박최정강조윤장임한오서신권황안송]",
}
TITLES = "mr mrs ms miss herr frau mme mlle sr sra sig dhr mevr pan pani smt shri"
PARTICLES = "van von der den de del della di da do dos das du la le el al bin binti ter"
# What joins the names of a couple.
AND = "& and und y e et en og och ja i a ve és și и"

# Words of places, homes, cars and firms, which show that capitalised labels are not people.
THINGS = {
    "places": "north south east west northern southern eastern western central upper lower old new "
    "city town village park hill hills heights lake beach bay valley river creek gardens garden "
    "county district centre center side point island port mount fort saint st san santa santo sao "
    "los las vila villa jardim parque bad sankt nagar colony sector station school street road "
    "avenue lane way close drive square court tower towers plaza residence residency estate",
    "homes": "house home flat apartment condo family detached terrace terraced studio room unit "
    "floor building land lot residential commercial office heating gas electric air brick wood "
    "furnished view sale rent ready construction garage parking freehold leasehold",
    "cars": "sport base edition sedan coupe wagon automatic manual diesel petrol hybrid premium",
    "grades": "very good fair poor excellent average high low first second third fourth no not "
    "other none standard dark light blue red black grey gray silver metallic",
    "parties": "owner dealer individual private agent agency builder company bank trust realty "
    "ltd llc inc gmbh privat gewerblich particular particulier professionnel profesional",
}
