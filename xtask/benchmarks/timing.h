// Times each piece of a benchmark, and prints its name, its least time and its result.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <vector>

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

struct Piece {
  const char *name;
  u64 (*volatile run)();
};

inline std::vector<Piece> pieces;

#define PIECE(name)                                                                                \
  u64 piece_##name();                                                                              \
  const bool has_##name = (pieces.push_back({#name, piece_##name}), true);                         \
  u64 piece_##name()

inline double nanoseconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

inline void time_pieces(int calls) {
  for (const Piece &piece : pieces) {
    double least = 1e18;
    u64 result = 0;
    for (int round = 0; round < 10; ++round) {
      double start = nanoseconds();
      for (int call = 0; call < calls; ++call)
        result = piece.run();
      least = std::min(least, nanoseconds() - start);
    }
    std::printf("%s %.0f %lu\n", piece.name, least, result);
  }
}
