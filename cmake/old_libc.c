/*
 * Functions that a newer glibc's headers make our code call, and that glibc 2.26 lacks. Each library has a hidden copy.
 * The headers that declare them are left out, since they would rename the calls below. See Ofi4jOldGlibc.cmake.
 */
#include <sys/syscall.h>

long syscall(long number, ...);
long strtol(const char *text, char **end, int base);
long long strtoll(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);
unsigned long long strtoull(const char *text, char **end, int base);

/* Before 2.33 this was no symbol. On x86_64 and aarch64, glibc's struct stat is the kernel's. */
int fstat(int descriptor, void *status)
{
    return (int)syscall(SYS_fstat, descriptor, status);
}

/* From 2.38 on, the headers ask for these, which differ only in that they also take the prefix 0b. */

long __isoc23_strtol(const char *text, char **end, int base)
{
    return strtol(text, end, base);
}

long long __isoc23_strtoll(const char *text, char **end, int base)
{
    return strtoll(text, end, base);
}

unsigned long __isoc23_strtoul(const char *text, char **end, int base)
{
    return strtoul(text, end, base);
}

unsigned long long __isoc23_strtoull(const char *text, char **end, int base)
{
    return strtoull(text, end, base);
}
