from venire.inference.cost import Cost, no_budget_note, over_budget_note, total_cost


def cost(budget_usd, **more):
    numbers = {"calls": 2, "calls_at_worst": 3, "usd": 1, "usd_at_worst": 4, "spent_usd": 5}
    return Cost(**numbers | more, budget_usd=budget_usd)


def test_costs_add_up_but_spending_is_counted_once():
    total = total_cost(cost(None, notes=("a",)), cost(7), cost(6, notes=("b",)))
    assert total == cost(7, calls=6, calls_at_worst=9, usd=3, usd_at_worst=12, notes=("a", "b"))


def test_the_budget_notes():
    assert "the writer has" in no_budget_note(cost(None), "writer")[0]
    assert no_budget_note(cost(0), "writer") == no_budget_note(cost(None, usd_at_worst=0), "") == []
    assert "cover every row" in over_budget_note(cost(6), "every row", margin=0.1)[0]
    for covered in (cost(6), cost(None), cost(1, usd=0)):
        assert over_budget_note(covered, "every row") == []
