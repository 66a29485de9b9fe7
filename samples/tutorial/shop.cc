// Prices a day's orders and signs a receipt for each. It is slower than it should be.
//
//   g++ -O2 -g shop.cc -o shop && ./shop [ORDERS]

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

struct Product {
  std::string name;
  long cents;
};
using Catalog = std::vector<Product>;

struct Order {
  unsigned long product;
  long quantity;
};

Catalog LoadCatalog() {
  Catalog catalog;
  for (long i = 0; i < 60; ++i) catalog.push_back({"a product with the number", 99 + 50 * i});
  return catalog;
}

unsigned long Checksum(unsigned long value, int rounds) {
  for (int i = 0; i < rounds; ++i) value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9 + 1;
  return value;
}

Order ReadOrder(unsigned long number) {
  const unsigned long code = Checksum(number, 100);
  return {code % 60, static_cast<long>(code % 7) + 1};
}

long PriceOf(Catalog catalog, Order order) {
  return catalog.at(order.product).cents * order.quantity;
}

unsigned long SignReceipt(unsigned long number, long cents) {
  return Checksum(number + cents, 300);
}

unsigned long CheckOut(const Catalog& catalog, unsigned long number) {
  const Order order = ReadOrder(number);
  const long cents = PriceOf(catalog, order);
  return SignReceipt(number, cents);
}

int main(int argc, char** argv) {
  const long orders = argc > 1 ? std::atol(argv[1]) : 400000;
  const Catalog catalog = LoadCatalog();
  unsigned long signature = 0;
  for (long number = 0; number < orders; ++number) signature ^= CheckOut(catalog, number);
  std::printf("%ld orders, signed %016lx\n", orders, signature);
}
