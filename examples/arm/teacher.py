def sort(state: dict) -> str:
    if state["holding"]:
        return "red_bin" if state["red"] > 0.5 else "blue_bin"
    return "grasp" if state["did"] == "look" else "look"
