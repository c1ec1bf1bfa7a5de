"""What a column's name says about it, in the languages of the large property and car markets."""

import re
from functools import cached_property

from reportgen.tables.lexicon import merged
from reportgen.tables.names import words

# From here on come Chinese, Japanese and Korean, whose names have no spaces to find words by.
_UNSPACED = "\u3040"


class Heading:
    """Words to look for in a name. Each is a pattern; `_` stands for an optional space."""

    def __init__(self, terms: str) -> None:
        # Plain words are looked up, as compiling them all would slow every command.
        self._words = {term for term in terms.split() if term.isalpha() and term < _UNSPACED}
        self._terms = [t.replace("_", " ?") for t in terms.split() if t not in self._words]

    def within(self, name: str) -> bool:
        """Whether the name holds one of the words."""
        plain = words(name)
        return not self._words.isdisjoint(plain.split()) or bool(self._anywhere.search(plain))

    def covers(self, name: str) -> bool:
        """Whether the name is one of the words and nothing else."""
        return words(name) in self._words or bool(self._anywhere.fullmatch(words(name)))

    @cached_property
    def _anywhere(self) -> re.Pattern[str]:
        unspaced = [term for term in self._terms if term >= _UNSPACED]
        spaced = "|".join(term for term in self._terms if term < _UNSPACED) or "(?!)"
        return re.compile("|".join([rf"\b(?:{spaced})\b", *unspaced]))


_PRICE = (
    r"\w*prices? \w*preis \w*prijs \w*pris prix precio preco prezzo pret cena hinta fiyat\w* harga "
    r"rent \w*miete loyer alquiler aluguel affitto huur czynsz valeur_fonciere valor "
    r"цена стоимость ціна 价格 總價 总价 售价 成交价 租金 房价 價格 価格 賃料 家賃 가격 거래금액"
)
_AREA_UNIT = r"m2 sqm sq_m sq_f(?:ee|oo)?t sf ft2 square_(?:f\w+|met\w+) qm mq м2 acre area"
PRICE = Heading(_PRICE)
MONEY = Heading(
    f"{_PRICE} amount cost fees? tax(?:es)? value deposit revenue commission duty payment "
    r"mortgage loan income insurance msrp \w*kosten \w*steuer provision iptu condominio"
)
PER_AREA = Heading(
    rf"(?:per|pro|par|por|al|au|za|за)_(?:{_AREA_UNIT}|кв\w*|met\w+) "
    rf"(?:price|preis|prix|precio|preco|prezzo|cena|rent|miete|цена)_(?:{_AREA_UNIT}) "
    r"ppsf ppsqft ppsm psf psm (?:quadratmeter|qm_|m2_)preis 单价 單價 単価"
)
# A figure worked out from the price, where two columns give the price away together.
DERIVED = Heading(
    r"per ratio pct percent\w* diff\w* discount premium change gain profit residual error margin"
)
# A price that is not this row's own, or is known beforehand.
OTHER_PRICE = Heading(
    r"avg average mean median local market neighbou?rhood district zip\w* region\w* index "
    r"prev\w* prior last original new est\w* assess\w* apprais\w* neupreis 均价"
)
ABOUT_PRICE = Heading(
    r"type unit currency period range band class category tier label rating date id code log "
    r"frequency qualifier trend change drop reduced is has per"
)
SIZE = Heading(
    rf"{_AREA_UNIT} size square \w*flache wfl surface superficie living carat weight "
    "площадь 面积 面積"
)
_CURRENCY = "currency ccy wahrung devise moneda moeda valuta waluta валюта 币种 货币"
CURRENCY = Heading(_CURRENCY)
PRICE_TERMS = Heading(
    rf"(?:(?:price|sale|rent|listing)_)?(?:{'|'.join(_CURRENCY.split())})(?:_(?:code|id|symbol))? "
    r"(?:price|rent|rental)_(?:units?|period|frequency|interval|scale)"
)

INDEX = Heading(
    r"column_\d+ unnamed(?:_\d+)* index(?:_level_\d+)? level_0 idx row(?:_(?:n\w*|id))? rownames "
    r"order x v1 no nr n s_no sr_no sl_no serial(?:_no)? lfd_nr 序号"
)
ID = Heading(
    r"ids? pid uuid guid vin sku apn parcel parid pin mls ref reference identifi\w+ folio uprn "
    r"(?:listing|property|object|sale|transaction|ad|record|house|row|scout)id "
    r"(?:listing|property|serial|stock|account|document|case|record|invoice|order|unit"
    r"|chassis|registration|transaction|title)_(?:no|nr|num|number|key) "
    r"(?:objekt|angebots|inserats?|fahrgestell)_(?:nr|nummer) licen[cs]e_plate 编号 編號"
)
OWN_ID = Heading(
    r"(?:(?:listing|property|object|sale|transaction|ad|record|house|home|car|item|unique)_)?"
    r"(?:id|uuid|guid) pid vin"
)
# Names of what tells one item from another, unlike the id of a school, an agent or a model.
ITEM_ID = Heading(
    r"(?:(?:listing|property|object|ad|advert|house|home|car|vehicle|item|stock|parcel|mls)_)?"
    r"(?:id|uuid|guid|ref|reference|no|nr|number|key) mls vin apn pin pid parid parcel uprn folio"
)
OTHERS_ID = Heading(
    r"host agent agency broker seller dealer owner user school model building block project "
    r"complex station office branch photos? images? img pictures? thumb\w* foto\w* bild\w*"
)
# These break the tie where long numbers could be ids as well as amounts.
NUMBER = Heading(r"no \w*nr n num number \w*nummer numero numer key \w+key номер 番号 번호")
CODE = Heading("code codigo codice kod код コード 代码 代碼 코드")
MODEL = Heading(r"model\w* make brand marke marque marca trim variant version модель 车型")
PROSE = Heading(
    r"title headline descri\w+ remarks? comments? summary notes? amenities features titel "
    r"beschreibung ausstattung titre titulo titolo opis описание заголовок 标题 描述"
)

CONTACT = Heading(
    r"e_mail \w*phone tele(?:fon\w*|fono) tel fax whatsapp ssn "
    r"iban телефон\w* 电话 邮箱 姓名 氏名 фио "
    r"(?:first|last|sur|full|given|family|user|nick)_name vorname "
    r"nachname prenom mobile_(?:no|number)"
    r" (?:owner|buyer|seller|host|agent|tenant|landlord|contact|customer|client|vendor|purchaser"
    r"|borrower|grant(?:or|ee))(?:_s)?_name\d? (?:house|street|flat|apartment|apt)"
    r"_(?:no|nr|number) "
    r"hausnummer paon saon no_voie adresse_numero"
)
PERSON = Heading(
    r"owners? buyers? sellers? tenant landlord grant(?:or|ee) purchaser vendor contact agent "
    r"customer client borrower eigentumer kaufer verkaufer mieter "
    r"proprieta\w+ propietario acheteur "
    r"vendeur comprador vendedor владелец собственник продавец 业主 lessee lessor negotiator "
    r"realtor valuer appraiser occupant resident applicant householder host makler vermieter "
    r"ansprechpartner locataire bailleur inquilino arrendatario corretor venditore acquirente "
    r"eigenaar koper verkoper huurder makelaar wlasciciel покупатель арендатор 買主 売主 所有者"
)
_STREET = r"street \w*strasse rue voie calle rua ulica улица"
STREET = Heading(_STREET)
ADDRESS = Heading(
    rf"addr\w* adres\w* anschrift direccion endereco indirizzo адрес 地址 住所 {_STREET}"
)

_POSTCODE = (
    r"zip(?:_code)?\d? post(?:al)?_code postal plz postleitzahl (?:code|codigo)_postal cep "
    r"pin_code eircode postnummer kod_pocztowy почтовый_индекс 邮编 郵便番号"
)
_NAMED_AREA = (
    r"neighbou?rhoods? nbhd nbrhd district borough suburb city town "
    r"county region(?:name)? province "
    r"municipality locality postal_town council ward village parish country census_tract "
    r"\w*bezirk stadt(?:teil)? ortsteil gemeinde \w*kreis bundesland ville commune quartier "
    r"arrondissement departement barrio distrito ciudad municipio provincia comuna colonia "
    r"bairro cidade comune citta quartiere wijk buurt gemeente (?:woon)?plaats miasto dzielnica "
    r"ilce mahalle sehir kommun район город регион округ область 区域 城区 行政区 城市 小区 商圈 "
    r"板块 鄉鎮市區 区县 市区町村 都道府県 地区 시군구"
)
POSTCODE = Heading(_POSTCODE)
AREA_NAME = Heading(f"{_POSTCODE} {_NAMED_AREA}")
# A number is a place only under a name that says nothing else: "city mpg" is an amount.
AREA_CODE = Heading(
    rf"(?:code_)?(?:{'|'.join(_NAMED_AREA.split())})(?:_(?:code|id|no|nr|number|コード|代码))?"
)
# These mean a place only as the whole name of a column of text.
LOCATION = Heading(
    r"(?:state|area|location|place|zone|sector|community|ort|lage|zona|estado|uf|区)(?:_name)?"
)
NOT_PLACE = Heading(
    r"type size class rating score distance dist population density income view origin "
    r"count avg average mean median price overview"
)
LATITUDE = Heading(r"lat latitud[e]? lattitude breitengrad широта 纬度 緯度")
LONGITUDE = Heading(r"lon lng long longitud[e]? longtitude langengrad долгота 经度 経度")

_DATE = (
    r"date \w*datum fecha data tarih дата 日期 时间 時点 年月日? "
    "day time timestamp dt month period quarter"
)
DATE = Heading(_DATE)
# Unlike "day" or "time", these never name a length of time.
CALENDAR = Heading(
    r"date \w*datum fecha tarih\w* tanggal дата 日期 年月日? 時点 timestamp 일자 تاريخ"
)
PLAIN_DATE = Heading(f"{_DATE} date_time year_month")
SALE = Heading(
    r"sold sales? resale saledate trans(?:action|fer)? trade "
    r"clos(?:e|ed|ing) coe escrow exchanged deed contract settle\w* "
    r"purchased? auction verkauf\w* kauf\w* vente vendu mutation venta venda vendita vendido "
    r"verko\w+ sprzedazy продажи сделки 成交 交易 取引 成約 계약"
)
LISTING = Heading(
    r"list(?:ed|ing)? post(?:ed|ing) publi\w+ advert\w* ad offer\w* created scraped crawled added "
    r"recorded observed inser\w+ angebot\w* anuncio annonce "
    r"публикации объявления размещения 挂牌 发布"
)
NOT_SALE = Heading(
    r"built build\w* constr\w+ birth born dob regist\w+ host since "
    r"renov\w+ remod\w* review\w* lease "
    r"expir\w+ avail\w+ manufact\w+ model prev\w* prior inspect\w+ member joined account "
    r"bau\w* \w*zulassung circulation matricul\w+ 建成 上次 上牌"
)
DEADLINE = Heading(r"due until mot warranty service\w* tuv hu first start end")
YEAR = Heading(r"year yr \w*jahr annee ano anno jaar rok год 年份?")
MONTH = Heading(r"month mo \w*monat mois mes mese maand месяц 月份?")
BUILT = Heading(r"built build\w* construct\w+ baujahr bouwjaar")
EVENT = Heading(
    r"(?:sold|listed|posted|published|created|closed|updated|verkauft)(?:_(?:at|on|am))?"
)
UNIT_PRICE = Heading(r"(?:week|month|night|dai)ly_price ppsf ppsqft ppsm psf psm 单价 單價 単価")
ROOMS = Heading(
    r"(?:bed|bath)?rooms? beds? baths? bhk \w*zimmer pieces chambres habitaciones dormitorios "
    r"quartos locali \w*kamers комнат\w*"
)
FLOOR = Heading(r"floor\d? storey etage geschoss stockwerk planta piano pietro verdieping этаж")
SORT = Heading("type class category style")
AGE = Heading(r"age alter edad idade eta leeftijd wiek yas возраст 年龄 年齡 年齢 나이")
QUANTITY = Heading(
    r"count total number_of no_of n_of num_of qty days? nights? weeks? hours? minutes? views "
    r"reviews? visits mileage miles odometer kms? kilomet\w+ laufleistung quilometragem przebieg "
    r"пробег 里程 走行距離 distance dist population pop households density score rating rank grade "
    r"quality qual cond\w* power hp bhp ps kw cc engine displacement seats doors height width "
    r"length depth elevation altitude x y easting northing utm coord\w* lot land plot anzahl"
)
CHARGE = Heading(r"commission provision insurance duty deposit kaution seguro comissao comision")

_TRAITS = {
    "en": r"races? racial ethnic\w* religio\w* gender sex sexual\w* marital nationality "
    r"national_origin citizenship immigra\w* migrants? foreign_born minorit\w* hispanic latino "
    r"non_white african_american poverty lstat lower_status welfare disabilit\w* caste pregnan\w+ "
    r"familial_status date_of_birth birth_(?:date|year) dob "
    r"(?:pct|perc\w*|share|prop\w*|frac\w*|pop\w*)_(?:black|white|asian|poor) "
    r"(?:black|white|asian|poor)_(?:pct|perc\w*|share|prop\w*|frac\w*|pop\w*|residents)",
    "de": r"geschlecht rasse ethni\w+ konfession staatsangehorigkeit nationalitat familienstand "
    r"auslander\w* migrations\w+ armut\w* behinderung geburts(?:datum|jahr)",
    "fr": r"sexe nationalite etat_civil situation_(?:familiale|matrimoniale) pauvrete immigres? "
    r"etrangers date_de_naissance",
    "es_pt": r"sexo genero raza raca etnia religiao nacionalidade? estado_civil pobreza "
    r"inmigra\w+ imigra\w+ extranjeros discapacidad nacimiento nascimento",
    "it": r"sesso razza nazionalita cittadinanza stato_civile poverta stranieri",
    "nl": r"geslacht religie nationaliteit burgerlijke_staat armoede \w*allochto\w+ etniciteit",
    "nordic": r"kjønn køn sukupuoli civilstand nationalitet fattigdom",
    "pl_cs": r"płec plec pohlavi narodowosc narodnost obywatelstwo wyznanie religia stan_cywilny",
    "tr_id": r"cinsiyet\w* uyruk medeni_(?:hal|durum)\w* yoksulluk jenis_kelamin agama suku",
    "ru": r"пол стать национальность гражданство религия вероисповедание семейное_положение "
    r"бедност\w+ раса",
    "ar_he": "الجنس الجنسية الديانة מגדר לאום",
    "zh_ja_ko": "性别 性別 民族 种族 種族 人種 宗教 国籍 國籍 婚姻 贫困 貧困 성별 국적 종교 인종",
}
SENSITIVE = Heading(merged(_TRAITS))
# Labels that show a trait under any name.
_TRAIT_VALUES = {
    "sex": "male female man woman men women mannlich weiblich herr frau homme femme hombre mujer "
    "masculin[oe]? fem[ei]nin[oe]? homem mulher maschio femmina uomo donna vrouw kobieta mezczyzna "
    "erkek kadın мужской женский муж жен mr mrs ms ذكر 男性? 女性? 남성? 여성?",
    "marriage": "married unmarried divorced widow(?:ed)? ledig verheiratet geschieden verwitwet "
    "celibataire mariee? casad[oa] solter[oa] solteir[oa] divorciad[oa] 已婚 未婚 既婚",
    "faith": "christian muslim hindu jewish buddhist sikh catholic protestant katholisch "
    "evangelisch",
    "race": "hispanic latino asian caucasian african_american",
}
TRAIT_VALUES = Heading(merged(_TRAIT_VALUES))


def is_coordinate(name: str) -> bool:
    """Whether a name says latitude or longitude."""
    return LATITUDE.within(name) or LONGITUDE.within(name)


def shortens_a_place(name: str) -> bool:
    """Whether a name is the start of a word for a district, as "neigh" and "arr" are."""
    short = words(name)
    areas = re.sub(r"\\w\*|u\?", "", _NAMED_AREA).split()
    whole = short in ("count", "dist", "census", "post", "prov")
    return len(short) >= 3 and not whole and any(area.startswith(short) for area in areas)
