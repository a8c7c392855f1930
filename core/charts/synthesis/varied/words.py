"""What varied charts are about. No figure that stands beside these words is real."""


def _split(text: str) -> tuple[str, ...]:
    return tuple(" ".join(word.split()) for word in text.split(";"))


NAMES = {
    "Country": _split("""
        Argentina; Australia; Austria; Belgium; Brazil; Canada; Chile; China; Czech Republic; Denmark;
        Egypt; Finland; France; Germany; Greece; India; Indonesia; Ireland; Italy; Japan; Kenya; Mexico;
        Netherlands; New Zealand; Nigeria; Norway; Peru; Poland; Portugal; Saudi Arabia; South Africa;
        South Korea; Spain; Sweden; Türkiye; United Kingdom; United States; Vietnam; Bosnia and Herzegovina
    """),
    "City": _split("""
        Accra; Amsterdam; Athens; Bangkok; Berlin; Bogotá; Boston; Buenos Aires; Cairo; Cape Town; Chicago;
        Delhi; Dublin; Hanoi; Hong Kong; Lagos; Lima; Lisbon; Los Angeles; Lyon; Madrid; Milan; Mumbai;
        New York; Oslo; Paris; Quito; Rio de Janeiro; Rome; São Paulo; Seoul; St. Louis; Tokyo; Zürich
    """),
    "Code": _split("""
        AUS; AUT; BEL; CAN; CHE; CHL; COL; CZE; DEU; DNK; ESP; EST; FIN; FRA; GBR; GRC; HUN; IRL; ISL; ITA;
        JPN; KOR; LTU; LUX; LVA; MEX; NLD; NOR; NZL; POL; PRT; SVK; SWE; USA
    """),
    "Region": _split("""
        North; South; East; West; Central; North East; South West; Midlands; Highlands; Coast; Islands;
        Capital area; Overseas
    """),
    "Market": _split(
        "Europe; Asia-Pacific; North America; Latin America; Middle East; Africa; Rest of world"
    ),
    "Product": _split("""
        Apples; Bananas; Barley; Beans; Bread; Butter; Cheese; Cherries; Cocoa; Coffee; Eggs; Figs; Fish;
        Grapes; Honey; Ice cream; Lemons; Lentils; Maize; Milk; Nuts; Oats; Olive oil; Onions; Pasta; Pears;
        Plums; Potatoes; Rice; Sugar; Tea; Tomatoes; Wheat; Yoghurt
    """),
    "Department": _split("""
        Sales; Marketing; Finance; Legal; IT; HR; R&D; Support; Logistics; Operations; Design; Purchasing;
        Customer service; Quality control; Facilities; Training; Other
    """),
    "Sector": _split("""
        Agriculture, forestry and fishing; Mining and quarrying; Manufacturing; Construction;
        Wholesale & retail; Transport and storage; Hotels and restaurants; Media and telecoms; Real estate;
        Banking and insurance; Public administration; Education; Health and social care; Arts and leisure;
        Water and waste; Professional services
    """),
    "Answer": _split("""
        It costs too much; I do not have the time; Too far from home; Friends recommended it;
        Better quality than elsewhere; Worried about my privacy; Never heard of it; Hard to find parking;
        Opening hours do not suit me; I prefer to shop online; Free delivery and returns; Don't know;
        None of these; Other (please specify); Staff were helpful
    """),
    "Source": _split(
        "Coal; Oil; Natural gas; Nuclear; Hydro; Wind; Solar; Biomass; Geothermal; Tidal; Imports"
    ),
    "Channel": _split("""
        Email; Search; Direct; Social media; Referral; Radio; TV; Print; Podcasts; In store; Mobile app;
        Phone; Events
    """),
    "Method": _split("""
        Baseline; Ours; Random; Greedy; k-NN; SVM; LSTM; CNN-8; CNN-16; Linear; Ensemble; Oracle; v1.2;
        v2.0; No pretraining; Large (7B); Small (1B); Tuned
    """),
    "Species": _split("""
        badger; beaver; crane; deer; eel; ferret; fox; hare; heron; ibis; lynx; mole; newt; otter; owl;
        pike; quail; raven; seal; shrew; stoat; swift; toad; trout; vole; wren; yak; wild boar; red kite;
        grey wolf
    """),
    "Person": _split("""
        Aisha; Ben; Carlos; Dana; Elif; Femi; Grace; Hiro; Ines; Jamal; Kim; Lena; Mei; Noor; Omar; Priya;
        Quinn; Rosa; Sven; Tariq; Uma; Viktor; Wei; Yara; Zoe; J. O'Neill; Anne-Marie
    """),
    "Company": _split("""
        Norvane; Altiqua; Brightmoor; Corlex Ltd; Dunmere Group; Evora Labs; Fenwick & Sons; GRT; Halcyra;
        Iversen AG; Juniper Row; KLM Tools; Lumera; Moss Inc.; Oakhurst; Pellion; Quarro; Others
    """),
    "Group": _split("A; B; C; D; E; F; G; H; J; K"),
}
MONTHS = _split("""
    January; February; March; April; May; June; July; August; September; October; November; December
""")
DAYS = _split("Monday; Tuesday; Wednesday; Thursday; Friday; Saturday; Sunday")

MONEY = _split("Revenue; Sales; Spending; Exports; Budget; Investment; Average price; Turnover; Market value")
COUNTS = _split("""
    Visitors; Employees; Orders; Downloads; Passengers; Number of stores; Subscribers; Cases; Units sold;
    Population; Complaints
""")
SHARES = _split("Share of respondents; Market share; Unemployment rate; Accuracy; Turnout; Coverage; Share")
AMOUNTS = _split("""
    Rainfall (mm); Weight (kg); Output in tonnes; Score; Distance (km); Energy use (GWh); Index;
    Waiting time in minutes; Yield; Emissions
""")
CHANGES = _split("Growth; Annual change; Net profit; Balance; Return; Net migration; Margin")

TITLES = _split("""
    {measure} by {group}; {measure} by {group}; {measure} by {group}, {year}; {measure};
    {measure} in {year}; Figure {number}. {measure} per {group}; How {lower} differs by {group};
    A closer look at {lower}; {measure} according to the {year} survey, broken down by {group}
""")
SUBTITLES = _split("""
    Provisional figures; Survey of 1,204 adults, March {year}; Seasonally adjusted; Latest available data;
    All figures are estimates; Based on {number} rounds of interviews
""")
SOURCES = _split("""
    Source: National statistics office; Source: Annual report {year}; Data: own calculations;
    Note: Figures are rounded. Source: Panel survey, wave {number}; © {year} Example Research; * Forecast;
    n = 2,318
""")
BUTTONS = _split(
    "Download; Share; Table; Chart; Embed; Print; Cite; Settings; Full screen; PDF; XLS; Details"
)
