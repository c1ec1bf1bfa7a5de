"""Draw every answer from the results."""

from msgspec.structs import replace

from reportgen.results.answers.accuracy import judge_accuracy
from reportgen.results.answers.description import describe
from reportgen.results.answers.fitness import judge_fitness
from reportgen.results.answers.learning import judge_learning
from reportgen.results.answers.market import judge_market
from reportgen.results.answers.record import Answers
from reportgen.results.answers.summary import summarise
from reportgen.results.report import Results


def answered(r: Results) -> Results:
    """The results with the answers that their figures give."""
    market = judge_market(r)
    answers = Answers(
        summary=summarise(r, market),
        market=market,
        fitness=judge_fitness(r),
        description=describe(r),
        accuracy=judge_accuracy(r),
        learning=judge_learning(r),
    )
    return replace(r, answers=answers)
