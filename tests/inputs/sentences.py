"""Some sentences in three languages, for tables and files of any shape and size."""

from itertools import product

_ROWS = """
It is getting late.|Es wird langsam spät.|Il commence à se faire tard.
The train to the coast leaves at seven, and we should not miss it again.|Der Zug zur Küste fährt um sieben, und wir sollten ihn nicht wieder verpassen.|Le train pour la côte part à sept heures, et nous ne devrions pas le rater encore.
Where did you put the keys?|Wohin hast du die Schlüssel gelegt?|Où as-tu mis les clés ?
My sister works in a hospital near the old bridge.|Meine Schwester arbeitet in einem Krankenhaus bei der alten Brücke.|Ma sœur travaille dans un hôpital près du vieux pont.
After the storm had passed, the farmers went out to the fields to see how much of the harvest could still be saved.|Nachdem der Sturm vorüber war, gingen die Bauern auf die Felder, um zu sehen, wie viel von der Ernte noch zu retten war.|Une fois la tempête passée, les paysans sont allés dans les champs pour voir quelle part de la récolte pouvait encore être sauvée.
Please close the window.|Bitte schließ das Fenster.|Ferme la fenêtre, s'il te plaît.
The library is closed on Mondays during the summer months.|Die Bücherei ist in den Sommermonaten montags geschlossen.|La bibliothèque est fermée le lundi pendant les mois d'été.
We have never seen so much snow.|Wir haben noch nie so viel Schnee gesehen.|Nous n'avons jamais vu autant de neige.
If the parcel does not arrive by Friday, write to us and we will send you a new one.|Wenn das Paket bis Freitag nicht ankommt, schreiben Sie uns, und wir schicken Ihnen ein neues.|Si le colis n'arrive pas d'ici vendredi, écrivez-nous et nous vous en enverrons un autre.
The children are sleeping.|Die Kinder schlafen schon.|Les enfants dorment déjà.
Nobody in the village could remember when the river had last frozen over, not even the oldest of the fishermen.|Niemand im Dorf konnte sich erinnern, wann der Fluss zuletzt zugefroren war, nicht einmal der älteste der Fischer.|Personne au village ne se souvenait de la dernière fois que la rivière avait gelé, pas même le plus vieux des pêcheurs.
This soup needs a little more salt.|Diese Suppe braucht etwas mehr Salz.|Cette soupe a besoin d'un peu plus de sel.
"""  # noqa: E501
_SINGLE = [row.split("|") for row in _ROWS.strip().split("\n")]
_TOPICS = ["Travel and transport", "Life at home", "Weather report", "Health", "Shopping online"]


def rows(size):
    """Each with `en`, `de`, `fr`, a number `n` and a `topic`. Later ones join several sentences."""
    joined = (parts for count in (1, 2, 3) for parts in product(_SINGLE, repeat=count))
    for n, parts in zip(range(size), joined, strict=False):
        en, de, fr = map(" ".join, zip(*parts, strict=True))
        topic = f"{_TOPICS[n % 5]} {_SINGLE[n * 7 % 12][0].split()[n % 4]}"
        yield {"n": n, "en": en, "de": de, "fr": fr, "topic": topic}


def table(row, size=30, header=None):
    """`row` is a template such as `{n}→{de}→{en}`, where an arrow is a tab."""
    lines = [header] * bool(header) + [row.format(**cells) for cells in rows(size)]
    return "".join(f"{line}\n" for line in lines).replace("→", "\t")


def sides(src, tgt, size=30):
    return [(cells[src], cells[tgt]) for cells in rows(size)]
