"""The factor model's table, in each stock's section."""

from marketmodel.report.sections.section import Section


class View(Section):
    places = ("fold",)
