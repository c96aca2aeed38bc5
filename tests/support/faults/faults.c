/* Preloaded into a process, this counts its changes to the disk, and makes trouble at the Nth.
 * It sits in front of the C library, so it sees SQLite and Arrow as well as Python. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NONE, KILL, FILL, PAUSE };

int fault;
long fault_at, changes;

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

/* The standard streams stand for a terminal, even where pytest sends them to a file. */
static int is_file(int fd) {
    struct stat status;
    return fd > STDERR_FILENO && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

static long count(void) { return __sync_add_and_fetch(&changes, 1); }

/* Whether change number n finds the disk full. */
static int strikes(long n) {
    if (fault == KILL && n >= fault_at) kill(getpid(), SIGKILL);
    if (fault == PAUSE && n == fault_at) kill(getpid(), SIGSTOP);
    if (fault != FILL || n < fault_at) return 0;
    errno = ENOSPC;
    return 1;
}

/* The write at which the trouble starts gets half way. */
static int tears(long n) { return n == fault_at && (fault == KILL || fault == FILL); }

ssize_t write(int fd, const void *data, size_t size) {
    if (!is_file(fd)) return REAL(write)(fd, data, size);
    long n = count();
    if (tears(n)) REAL(write)(fd, data, size / 2);
    return strikes(n) ? -1 : REAL(write)(fd, data, size);
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t at) {
    long n = count();
    if (tears(n)) REAL(pwrite64)(fd, data, size / 2, at);
    return strikes(n) ? -1 : REAL(pwrite64)(fd, data, size, at);
}

ssize_t sendfile64(int to, int from, off64_t *at, size_t size) {
    return strikes(count()) ? -1 : REAL(sendfile64)(to, from, at, size);
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (flags & O_CREAT && access(path, F_OK) && strikes(count())) return -1;
    return REAL(open64)(path, flags, mode);
}

int mkdir(const char *path, mode_t mode) {
    return access(path, F_OK) && strikes(count()) ? -1 : REAL(mkdir)(path, mode);
}

/* These need no room. */
int rename(const char *from, const char *to) {
    strikes(count());
    return REAL(rename)(from, to);
}

int unlink(const char *path) {
    if (!access(path, F_OK)) strikes(count());
    return REAL(unlink)(path);
}

int unlinkat(int folder, const char *path, int flags) {
    strikes(count());
    return REAL(unlinkat)(folder, path, flags);
}

/* Only a power cut could tell the difference, and the tests are much quicker without. */
int fsync(int fd) { return 0; }
int fdatasync(int fd) { return 0; }
