// Reading the library's headers would take longer than compiling the program.
using size_t = decltype(sizeof 0);
extern "C" int printf(const char*, ...);
extern "C" int fflush(void*);
// Starts a line of output. The subject is sent at once, so that it says where a crash was.
inline void fact(const char* subject) { printf("\n%s:", subject); fflush(nullptr); }
