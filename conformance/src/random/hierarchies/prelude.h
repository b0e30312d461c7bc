namespace std {
// Section 2.9.4 of the specification fixes this layout.
class type_info { public: virtual ~type_info(); const char* text; };
enum class align_val_t : size_t {};
}
inline void* operator new(size_t, void* place) noexcept { return place; }
struct Tag {};
struct OtherTag : Tag {};
struct alignas(8) WideTag {};
struct Pod { int whole; char part; };
struct Built { Built() {} int whole; char part; };
struct Defaulted { Defaulted() = default; int whole; char part; };
struct Overlaid { [[no_unique_address]] Tag tag; int whole; char part; };
typedef int Loose __attribute__((aligned(2)));
enum Small : unsigned char {};
enum Whole : unsigned {};

// Every object under test lives here, so an address can be printed as an offset.
alignas(64) extern unsigned char storage[1 << 16];
// What is being done to which class. While it is null, constructors and destructors are silent.
extern const char* during;
extern bool examining;
void step(const char* subject);
void number(size_t value);
void offset(const void* address);
void place(const char* what, const void* address);
// Prints where a constructor or destructor runs, and says whether it should examine its object.
bool trace(const char* subject, const void* address);
// The second prints the first bit of the storage that has changed since the first was called.
void remember(size_t size);
void changed_bit();
void still_set(const char* field, bool is_set);
void all_freed();

#ifdef DEFINE_HELPERS
alignas(64) unsigned char storage[1 << 16];
static unsigned char copy[1 << 16];
const char* during;
bool examining;
void step(const char* subject) { printf("\n%s, %s:", subject, during); fflush(nullptr); }
void number(size_t value) { printf(" %zu", value); }
void offset(const void* address) {
  size_t distance = (size_t)address - (size_t)storage;
  if (distance < sizeof storage) number(distance);
  else printf(address ? " outside" : " null");
}
void place(const char* what, const void* address) { printf(" %s at", what); offset(address); }
bool trace(const char* subject, const void* address) {
  if (during) step(subject), place("this", address);
  return examining;
}
void remember(size_t size) { __builtin_memcpy(copy, storage, size); }
void changed_bit() {
  size_t bit = 0;
  while (bit < 8 * sizeof copy && !((copy[bit / 8] ^ storage[bit / 8]) & 1 << bit % 8)) ++bit;
  printf(" bit %zu", bit);
}
void still_set(const char* field, bool is_set) { if (!is_set) printf(" (wrong: it overwrites %s)", field); }
static int blocks;
void all_freed() { if (blocks) printf(" (wrong: the block is never freed)"); }
void* operator new(size_t size) { ++blocks; printf(" new of %zu", size); return storage; }
void* operator new(size_t size, std::align_val_t) { ++blocks; printf(" aligned new of %zu", size); return storage; }
void operator delete(void* block) noexcept { --blocks; place("delete", block); }
void operator delete(void* block, size_t size) noexcept { --blocks; place("delete", block); printf(" of %zu", size); }
void operator delete(void* block, std::align_val_t) noexcept { --blocks; place("aligned delete", block); }
void operator delete(void* block, size_t size, std::align_val_t) noexcept { --blocks; place("aligned delete", block); printf(" of %zu", size); }
#endif
