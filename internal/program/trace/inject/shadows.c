// nvcc gives each device variable a shadow of the same name in the host's zeroed
// data. Host code that assigns to the variable changes only that.
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inject.h"

// Only the start of a large array is read, since the rest may never have been paged in.
enum { MAX_READ_BYTES = 1 << 16 };

static bool is_zero(const char *data, size_t bytes) { return !bytes || (!*data && !memcmp(data, data + 1, bytes - 1)); }

// The file on disk may have been replaced, so nothing that it says is trusted.
static bool is_loaded(const struct dl_phdr_info *file, uint64_t offset, uint64_t bytes) {
  for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum; segment++)
    if (segment->p_type == PT_LOAD && offset >= segment->p_vaddr && offset + bytes <= segment->p_vaddr + segment->p_memsz) return true;
  return false;
}

static bool fits(uint64_t offset, uint64_t bytes, uint64_t size) { return offset <= size && bytes <= size - offset; }

static void report_image(const struct dl_phdr_info *file, const char *path, const char *image, size_t size) {
  const ElfW(Ehdr) *header = (const void *)image;
  if (size < sizeof *header || !fits(header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)), size) || header->e_shstrndx >= header->e_shnum) return;
  const ElfW(Shdr) *sections = (const void *)(image + header->e_shoff), *names = &sections[header->e_shstrndx];
  if (!fits(names->sh_offset, names->sh_size, size) || !memmem(image + names->sh_offset, names->sh_size, ".nvFatBinSegment", 16)) return;
  for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
    if (table->sh_type != SHT_SYMTAB || !fits(table->sh_offset, table->sh_size, size)) continue;
    uint64_t name = name_of(path);
    const ElfW(Sym) *symbols = (const void *)(image + table->sh_offset);
    for (const ElfW(Sym) *s = symbols; s < symbols + table->sh_size / sizeof *s; s++) {
      size_t bytes = s->st_size < MAX_READ_BYTES ? s->st_size : MAX_READ_BYTES;
      bool zeroed = ELF64_ST_TYPE(s->st_info) == STT_OBJECT && s->st_shndx < header->e_shnum && sections[s->st_shndx].sh_type == SHT_NOBITS;
      if (zeroed && is_loaded(file, s->st_value, bytes) && !is_zero((const char *)file->dlpi_addr + s->st_value, bytes))
        emit((struct event){SHADOW_CHANGED, .object = name, .offset = s->st_value});
    }
  }
}

static int report_file(struct dl_phdr_info *file, size_t unused_size, void *unused) {
  char *path = realpath(*file->dlpi_name ? file->dlpi_name : "/proc/self/exe", NULL);
  int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd >= 0) {
    size_t size = lseek(fd, 0, SEEK_END);
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (image != MAP_FAILED) {
      report_image(file, path, image, size);
      munmap(image, size);
    }
  }
  free(path);
  return 0;
}

// It reports each variable that began as zero and is no longer, in the files that have device code.
void report_shadows(void) {
  if (!ring_is_open()) return;
  dl_iterate_phdr(report_file, NULL);
  emit((struct event){EXITED});
}
