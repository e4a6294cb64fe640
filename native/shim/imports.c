/* Redirects a call that a loaded library makes to another, by changing its table of imported addresses. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

struct search {
    const struct link_map *library;
    uintptr_t read_only_start, read_only_end; /* of the pages that the loader protected after relocating them */
};

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

static int find_read_only_pages(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct search *search = argument;
    for (int i = 0; object->dlpi_addr == search->library->l_addr && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        if (header->p_type == PT_GNU_RELRO) {
            search->read_only_start = page_of(object->dlpi_addr + header->p_vaddr);
            search->read_only_end = page_of(object->dlpi_addr + header->p_vaddr + header->p_memsz);
        }
    }
    return 0;
}

/* glibc has made the addresses in the dynamic section absolute, on x86_64 and aarch64. */
static uintptr_t dynamic_value(const struct link_map *library, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = library->l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
        entry++;
    }
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static void replace_at(const struct search *search, void **slot, void *replacement, void **original)
{
    uintptr_t page = page_of((uintptr_t)slot);
    bool read_only = page >= search->read_only_start && page < search->read_only_end;
    if (*slot == replacement || (read_only && mprotect((void *)page, 1, PROT_READ | PROT_WRITE) != 0)) {
        return;
    }
    __atomic_store_n(original, *slot, __ATOMIC_RELAXED);
    __atomic_store_n(slot, replacement, __ATOMIC_RELEASE);
    if (read_only) {
        mprotect((void *)page, 1, PROT_READ);
    }
}

void import_replace(const void *inside_library, const char *name, void *replacement, void **original)
{
    /* Calls through the procedure linkage table, and those of a build with -fno-plt. */
    static const ElfW(Sxword) tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    /* Otherwise one thread could protect a page again that another is about to write. */
    static pthread_mutex_t protection = PTHREAD_MUTEX_INITIALIZER;
    Dl_info place;
    struct search search = {0};
    if (!dladdr1(inside_library, &place, (void **)&search.library, RTLD_DL_LINKMAP)) {
        return;
    }
    dl_iterate_phdr(find_read_only_pages, &search);
    const ElfW(Sym) *symbols = (const void *)dynamic_value(search.library, DT_SYMTAB);
    const char *names = (const void *)dynamic_value(search.library, DT_STRTAB);
    for (size_t table = 0; table < sizeof tables / sizeof *tables; table++) {
        const ElfW(Rela) *relocations = (const void *)dynamic_value(search.library, tables[table][0]);
        size_t count = dynamic_value(search.library, tables[table][1]) / sizeof *relocations;
        for (size_t i = 0; i < count; i++) {
            if (strcmp(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, name) == 0) {
                pthread_mutex_lock(&protection);
                replace_at(&search, (void **)(search.library->l_addr + relocations[i].r_offset), replacement, original);
                pthread_mutex_unlock(&protection);
            }
        }
    }
}
