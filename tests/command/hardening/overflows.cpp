// Has the C library write as many bytes as the second argument says, to the destination that the first
// names. Each has room for 16. It is C as well as C++.
#include <alloca.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define WAY(name) __attribute__((noinline)) static void name(const char* text, size_t n)
static volatile int zero;
__attribute__((noinline)) static void use(void* at) { __asm__ volatile("" :: "r"(at) : "memory"); }
__attribute__((noinline, alloc_size(2, 3))) static void* take(int kind, int size, size_t count) {
  static char pool[256];
  return pool + kind + zero * size * count;
}
static inline void copy(char* to, const char* text) { strcpy(to, text); }
struct Record { long id; char name[16]; char rest[64]; long end; };
struct Outer { struct { long id; char last[16]; } inner; char rest[64]; };
struct Flexible { long id; char tail[4]; };
char global[16];
static struct Record record;
static struct Record* volatile pointer = &record;

WAY(local) { char to[16]; memcpy(to, text, n); use(to); }
WAY(variable) { strcpy(global, text); }
WAY(offset) { char to[20]; memset(to + 4, 0, n); use(to); }
WAY(inlined) { char to[16]; copy(to, text); use(to); }
WAY(member) { struct Record it; strcpy(it.name, text); use(&it); }
WAY(pointee) { strcpy(pointer->name, text); }
WAY(element) { strncpy(&pointer->rest[48], text, n); }
WAY(named) { char* to = pointer->name; strcpy(to, text); }
WAY(nested) { struct Outer it; strcpy(it.inner.last, text); use(&it); }
WAY(printed) { sprintf(pointer->name, "%s", text); }
WAY(limited) { char to[16]; snprintf(to, n, "%.1f", 1.5); use(to); }
WAY(heap) { char* to = (char*)malloc(16); memcpy(to, text, n); use(to); }
WAY(cleared) { char* to = (char*)calloc(4, 4); strcpy(to, text); use(to); }
WAY(grown) { char* to = (char*)realloc(malloc(4), 16); memmove(to, text, n); use(to); }
WAY(declared) { char* to = (char*)take(0, 2, 8); memcpy(to, text, n); use(to); }
WAY(larger) { char a[8], b[16], *to = zero ? a : b; memcpy(to, text, n); use(to); }
WAY(input) { char to[16]; zero = read(0, to, n); use(to); }

WAY(dynamic_heap) { char* to = (char*)malloc(zero + 16); memcpy(to, text, n); use(to); }
WAY(dynamic_product) { char* to = (char*)take(0, zero + 2, zero + 8); memcpy(to, text, n); use(to); }
WAY(dynamic_array) { char to[zero + 17]; memcpy(to + 1, text, n); use(to); }
WAY(dynamic_alloca) { char* to = (char*)alloca(zero + 19); memcpy(to + 3, text, n); use(to); }
WAY(dynamic_index) { char to[40]; memcpy(to + (zero + 24), text, n); use(to); }
WAY(dynamic_member) { strcpy(&pointer->rest[zero + 48], text); }
WAY(dynamic_smaller) { char a[64], b[16], *to = zero ? a : b; memcpy(to, text, n); use(to); }
WAY(dynamic_join) { char a[64], *to = a; if (!zero) to = (char*)malloc(zero + 16); strcpy(to, text); use(to); }
WAY(dynamic_loop) { char a[40], *to = a; while (to < a + 24 + zero) *to++ = 1; memcpy(to, text, n); use(a); }
#ifdef __cplusplus
WAY(created) { char* to = new char[16]; memcpy(to, text, n); use(to); }
WAY(dynamic_created) { char* at = new char[zero + 16]; memcpy(at, text, n); use(at); }
#else
#define created heap
#define dynamic_created dynamic_heap
#endif

// These have more room than it seems.
WAY(sound_across) { struct Record it; memcpy(it.name, text, n); use(&it); }
WAY(sound_tail) { struct Flexible* it = (struct Flexible*)malloc(64); strcpy(it->tail, text); use(it); }
WAY(sound_container) { strcpy(pointer->rest - offsetof(struct Record, rest), text); }
WAY(sound_backwards) { char a[64], *to = a + 60; for (int i = 0; i < 50 + zero; ++i) *to-- = 0; strcpy(to, text); use(a); }
WAY(sound_either) { char a[4], *to = zero ? a : pointer->rest; use(a); memcpy(to, text, n); }
WAY(sound_unknown) { char a[4], *to = zero ? a : (char*)pointer; use(a); strcpy(to, text); }
WAY(sound_regrown) {
  char* to = NULL;
  for (size_t size = 1; size <= n + zero; ++size) to = (char*)realloc(to, size), memcpy(to, text, size);
  use(to);
}

int main(int count, char** arguments) {
  char text[64] = {0};
  size_t n = atoi(arguments[count - 1]);
  memset(text, 'x', n - 1);
#define TRY(name) if (!strcmp(arguments[1], #name)) return name(text, n), 0;
  TRY(local) TRY(variable) TRY(offset) TRY(inlined) TRY(member) TRY(pointee) TRY(element) TRY(named)
  TRY(nested) TRY(printed) TRY(limited) TRY(heap) TRY(cleared) TRY(grown) TRY(declared) TRY(larger)
  TRY(input) TRY(created) TRY(dynamic_heap) TRY(dynamic_product) TRY(dynamic_array) TRY(dynamic_alloca)
  TRY(dynamic_index) TRY(dynamic_member) TRY(dynamic_smaller) TRY(dynamic_join) TRY(dynamic_loop)
  TRY(dynamic_created) TRY(sound_across) TRY(sound_tail) TRY(sound_container) TRY(sound_backwards)
  TRY(sound_either) TRY(sound_unknown) TRY(sound_regrown)
  return 2;
}
