void* operator new(size_t size) { printf(" new(%zu)", size); return storage; }
void* operator new(size_t size, std::align_val_t) { printf(" aligned-new(%zu)", size); return storage; }
void operator delete(void* block) noexcept { place("delete", block); }
void operator delete(void* block, size_t size) noexcept { place("delete", block); printf("(%zu)", size); }
void operator delete(void* block, std::align_val_t) noexcept { place("aligned-delete", block); }
void operator delete(void* block, size_t size, std::align_val_t) noexcept { place("aligned-delete", block); printf("(%zu)", size); }
