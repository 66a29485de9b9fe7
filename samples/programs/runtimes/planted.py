"""planted.py ROUNDS SIZE: spends about 60, 30 and 10% of its time in three functions.

The second works inside the C extension `spin`. It prints the shares that it measured itself.
"""
import sys
import time

import spin


def count(n):
    total = 0
    for i in range(n):
        total += i % 7
    return total


def sixty(n):
    return count(6 * n)


def thirty(n):
    return spin.spin(n)


def ten(n):
    total = 0
    for i in range(n):
        total += i % 7
    return total


def timed(function, n):
    start = time.thread_time()
    function(n)
    return time.thread_time() - start


def main(rounds, size):
    turns = int(3 * size * timed(ten, 50_000) / 50_000 / (timed(thirty, 1_000_000) / 1_000_000))
    spent = [0, 0, 0]
    for _ in range(rounds):
        spent[0] += timed(sixty, size)
        spent[1] += timed(thirty, turns)
        spent[2] += timed(ten, size)
    print(*(f"{100 * part / sum(spent):.1f}" for part in spent))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
