// Runs our function and Clang's for each case of table.h on random operands, and prints what differs.
//
// A case has a letter for its result and for each argument:
//   i, 1     any bits, or only the lowest
//   h, f, d  lanes of _Float16, float or double, where one NaN is as good as another
//   H, F, D  the same, but small powers of two
//   x, q     small indices of 32 or 64 bits
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>

using Function = void(const char* in, char* memory, char* out);

#define CASE(own, name, kinds) extern "C" Function own##_##name, clang_##name;
#include "table.h"
#undef CASE

const struct Case {
  const char *name, *kinds;
  Function *ours, *theirs;
} cases[] = {
#define CASE(own, name, kinds) {#own " " #name, kinds, own##_##name, clang_##name},
#include "table.h"
};

constexpr int rounds = 60, operand_size = 64, memory_size = 4096;
std::mt19937_64 next;

template <class Lane, class Make> void fill_lanes(char* operand, Make make) {
  for (int at = 0; at < operand_size; at += sizeof(Lane)) {
    Lane lane = make();
    std::memcpy(operand + at, &lane, sizeof lane);
  }
}

double number() {
  const double special[] = {0.0, -0.0, 1, -1, 0.5, 2.5, -3.5, 1e-40, 3e9, -3e9, 1e19, 1e300, INFINITY, -INFINITY, NAN};
  if (next() % 4 == 0) return special[next() % std::size(special)];
  return std::ldexp(double(int64_t(next())), int(next() % 40) - 75);
}

double power() { return std::ldexp(next() % 2 ? 1 : -1, int(next() % 3) - 1); }

void fill(char* operand, char kind) {
  switch (kind) {
    case 'h': return fill_lanes<_Float16>(operand, number);
    case 'f': return fill_lanes<float>(operand, number);
    case 'd': return fill_lanes<double>(operand, number);
    case 'H': return fill_lanes<_Float16>(operand, power);
    case 'F': return fill_lanes<float>(operand, power);
    case 'D': return fill_lanes<double>(operand, power);
    case '1': return fill_lanes<uint64_t>(operand, [] { return next() % 2; });
    case 'x': return fill_lanes<int32_t>(operand, [] { return int(next() % 128) - 64; });
    case 'q': return fill_lanes<int64_t>(operand, [] { return int(next() % 128) - 64; });
  }
  switch (next() % 8) {
    case 0: return fill_lanes<uint16_t>(operand, [] { return next() % 18; });
    case 1: return fill_lanes<uint32_t>(operand, [] { return next() % 34; });
    case 2: return fill_lanes<uint64_t>(operand, [] { return next() % 66; });
    case 3: return fill_lanes<char>(operand, [] { return "\x00\x7f\x80\xff"[next() % 4]; });
    case 4: return fill_lanes<uint64_t>(operand, [] { return -(next() % 2); });
    default: return fill_lanes<uint64_t>(operand, [] { return next(); });
  }
}

template <class Lane> void forget_nans(char* result) {
  for (int at = 0; at < operand_size; at += sizeof(Lane)) {
    Lane lane;
    std::memcpy(&lane, result + at, sizeof lane);
    if (lane != lane) std::memset(result + at, -1, sizeof lane);
  }
}

struct alignas(64) State {
  char memory[memory_size], out[operand_size];

  void run(Function* function, const char* in, char kind) {
    function(in, memory + memory_size / 4, out);
    if (kind == 'h') forget_nans<_Float16>(out);
    if (kind == 'f') forget_nans<float>(out);
    if (kind == 'd') forget_nans<double>(out);
  }
};

int main() {
  State start{};
  for (char& byte : start.memory) byte = next();
  for (const Case& it : cases) {
    for (int round = 0; round < rounds; ++round) {
      alignas(64) char in[64 * operand_size];
      for (int at = 0; it.kinds[at + 1]; ++at) fill(in + at * operand_size, it.kinds[at + 1]);
      State ours = start, theirs = start;
      ours.run(it.ours, in, it.kinds[0]);
      theirs.run(it.theirs, in, it.kinds[0]);
      if (std::memcmp(&ours, &theirs, sizeof ours) != 0) {
        std::printf("%s differs in round %d\n", it.name, round);
        break;
      }
    }
  }
}
