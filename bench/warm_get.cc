// Times the C++ library's Client for bench/warm_get.py. For each key on standard input, it prints
// the seconds that a look-up took. Usage: warm-get HOST:PORT
#include <blindfetch/client.h>

#include <iostream>

#include "base/stopwatch.h"

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  const blindfetch::Client client({.servers = {argv[1]}, .no_cache = true});
  for (std::string key; std::getline(std::cin, key);) {
    const blindfetch::Stopwatch watch;
    if (!client.get(key).found) return 1;
    std::cout << watch.seconds() << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
