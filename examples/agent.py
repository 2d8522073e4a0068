"""An agent's loop: look at the page, decide, act. It finds the price of a product in the shop.

A few rules stand in for the model, so that the example needs no key and no network. To use a model, send it the goal
and the look from `decide`, and turn its answer into a step.

Usage: python agent.py URL_OF_THE_SHOP "Tea 8"
"""

import re
import sys
from typing import Any

from browserd import Client, Step, step

MAX_TURNS = 20


def decide(product: str, look: str) -> Step[Any, Any] | str:
    """Returns the next step, or the answer. Like a model, it sees only the look and names elements by their refs."""
    if found := re.search(rf'"{re.escape(product)}".*?(\$[\d.]+)', look, re.DOTALL):
        return f"{product} costs {found[1]}"
    if found := re.search(r'(e\d+) textbox "Username"(?!.*"ada")', look):
        return step.fill(f"@{found[1]}", "ada")
    if found := re.search(r'(e\d+) \w+ "Password"(?!.*filled)', look):
        return step.fill(f"@{found[1]}", "{{password}}")
    if found := re.search(r'(e\d+) (button "Continue"|link "Next")', look):
        return step.click(f"@{found[1]}")
    return f"The shop has no {product}"


def main(shop: str, product: str) -> None:
    # The daemon enters the secret for {{password}}, so the model never sees it.
    with (
        Client() as client,
        client.session(secrets=[{"name": "password", "value": "teapot", "origins": [shop]}]) as page,
    ):
        page.navigate(shop)
        for _ in range(MAX_TURNS):
            decision = decide(product, page.look(full=True).text)
            if isinstance(decision, str):
                print(decision)
                return
            print(page.call(decision).receipt.summary)
    sys.exit(f"No answer after {MAX_TURNS} turns")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
