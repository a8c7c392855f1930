"""The kinds of chart that can be read. Each is one package, and one entry here."""

from .areas import AREAS
from .bars import BARS
from .boxes import BOXES
from .heat_maps import HEAT_MAPS
from .histograms import HISTOGRAMS
from .lines import LINES
from .pies import PIES
from .scatter import SCATTER

KINDS = (BARS, PIES, LINES, AREAS, SCATTER, HISTOGRAMS, BOXES, HEAT_MAPS)
KIND_OF = {type: kind for kind in KINDS for type in kind.types}
