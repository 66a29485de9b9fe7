"""Finds the known title nearest to each misspelt one. The distances come from distance.cc."""
import ctypes

library = ctypes.CDLL("./libdistance.so")


def normalize(title: str) -> bytes:
    letters = ""
    for letter in title:
        if letter.isalnum():
            letters += letter.lower()
    return letters.encode()


def nearest(query: str, titles: list[str]) -> str:
    wanted = normalize(query)
    best = (1000, "")
    for title in titles:
        plain = normalize(title)
        distance = library.EditDistance(wanted, plain)
        best = min(best, (distance, title))
    return best[1]


def main() -> None:
    titles = [f"The Collected Letters, Notes and Sketches of a Traveller, Volume {n}" for n in range(200)]
    found = {nearest(title.replace("ll", "l"), titles) for title in titles}
    print(len(found), "titles found")


main()
