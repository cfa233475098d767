"""The reviewer's view: each change once, with the cells that it reaches. `review` finds them, the rest tell them."""
