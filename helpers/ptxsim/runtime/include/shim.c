// Linked into every program: its side of the talk with the simulator (process.py has the other).
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <malloc/malloc.h>
#else
#include <sys/prctl.h>
#endif

#include "sim_tables.h"
#include "sim_talk.h"

typedef long long word;
enum { RETURN, PROBE, READ, WRITE, MAP, PROTECT };
enum { PAGE = 4096, BLOCKS = 1 << 14, FRAMES = 64, REGISTERS = 32 };
#define COUNT(array) (int)(sizeof(array) / sizeof(*(array)))

// The C library's own function, where this file has another of the same name.
#define REAL(name) ({                                    \
    static __typeof__(name)* function;                   \
    if (!function) function = dlsym(RTLD_NEXT, #name);   \
    function;                                            \
})

#ifdef __APPLE__
// Its C library does not call our functions, so it may free or grow a block unseen, as getline does.
// Such a block no longer has the rounded size that we noted.
#define ALLOCATOR(name) REAL(name)
#define ROUNDED_SIZE(p) malloc_size(p)
#else
// glibc calls our functions too, even within dlsym, so its own are reached by their second names.
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void*, size_t);
void __libc_free(void*);
#define ALLOCATOR(name) __libc_##name
#define ROUNDED_SIZE(p) 0
#endif

static int channel;
static pthread_mutex_t turn;
static char* stack_top;
static word began, began_on_date;  // on the real clocks
static word returned, worked_then;  // when the last call returned: the real clock, and worked()
static word shown_then;             // and the program's clock, counted from its start
static _Atomic word slept;
static int is_clock_news = 1;

static word nanoseconds(clockid_t which) {
    struct timespec now;
    REAL(clock_gettime)(which, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

// The host's time is what it spends on a CPU, and what it asks to sleep. So other work on this
// machine changes nothing. Threads may add up to more than has passed.
// Under a limit on CPU time, Linux moves the process's clock only every few ms, or when a thread reads its own.
static word worked(void) {
    nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    return nanoseconds(CLOCK_PROCESS_CPUTIME_ID) + slept;
}
static word since_return(void) {
    word work = worked() - worked_then, passed = nanoseconds(CLOCK_MONOTONIC) - returned;
    return work < passed ? work : passed;
}

static void transfer(int is_sending, const void* data, word size) {
    for (word done = 0, step; done < size; done += step) {
        char* at = (char*)data + done;
        word most = size - done < 1 << 30 ? size - done : 1 << 30;
        if ((step = is_sending ? write(channel, at, most) : read(channel, at, most)) <= 0) _exit(1);
    }
}

static void say(const char* name, const char* file, word line, word gap, int count, const word* words) {
    void* frames[FRAMES];
    word head[] = {line, gap, count, strlen(name), strlen(file), backtrace(frames, FRAMES)};
    transfer(1, head, sizeof head);
    transfer(1, words, count * sizeof(word));
    transfer(1, frames, head[5] * sizeof(word));
    transfer(1, name, head[3]);
    transfer(1, file, head[4]);
}

// The host's recent allocations, so that a copy can be held against the size of its array. One that
// is pushed out of the table goes unchecked.
static struct block { char* start; size_t size, rounded; } blocks[BLOCKS];
static struct block* block_of(void* p) { return &blocks[(size_t)p * 0x9e3779b97f4a7c15 >> 50]; }
static void* noted(void* p, size_t size) {
    if (p) *block_of(p) = (struct block){p, size, ROUNDED_SIZE(p)};
    return p;
}
static void* forgotten(void* p) {
    if (block_of(p)->start == p) *block_of(p) = (struct block){0};
    return p;
}

// These take the place of the C library's. A program may have its own, so they are weak.
#define WEAK __attribute__((weak))
WEAK void* malloc(size_t size) { return noted(ALLOCATOR(malloc)(size), size); }
WEAK void* calloc(size_t count, size_t each) { return noted(ALLOCATOR(calloc)(count, each), count * each); }
WEAK void* realloc(void* p, size_t size) { return noted(ALLOCATOR(realloc)(forgotten(p), size), size); }
WEAK void free(void* p) { ALLOCATOR(free)(forgotten(p)); }
WEAK void* aligned_alloc(size_t unit, size_t size) { return noted(REAL(aligned_alloc)(unit, size), size); }
WEAK int posix_memalign(void** to, size_t unit, size_t size) {
    int error = REAL(posix_memalign)(to, unit, size);
    if (!error) noted(*to, size);
    return error;
}

// C++'s new and delete, by their mangled names. With these, most programs need no libc++.
WEAK void* _Znwm(size_t size) {
    void* p = malloc(size);
    if (!p) fprintf(stderr, "`new` could not get %zu bytes.\n", size), abort();
    return p;
}
WEAK void* _Znam(size_t size) { return _Znwm(size); }
WEAK void _ZdlPv(void* p) { free(p); }
WEAK void _ZdaPv(void* p) { free(p); }
WEAK void _ZdlPvm(void* p, size_t size) { free(p); }
WEAK void _ZdaPvm(void* p, size_t size) { free(p); }

// The bytes from `p` to its block's end, or -1. If there seems to be room, crash now or never.
static word probe(volatile char* p, word size, int will_write) {
    word room = -1;
    for (struct block* each = blocks; each < blocks + BLOCKS; each++)
        if ((size_t)(p - each->start) < each->size && each->rounded == ROUNDED_SIZE(each->start))
            room = each->start + each->size - p;
    for (word at = 0; (room < 0 || room >= size) && at < size + PAGE - 1; at += PAGE) {
        volatile char* cell = p + (at < size ? at : size - 1);
        char byte = *cell;
        if (will_write) *cell = byte;
    }
    return room;
}

static word map(void* address, word size, word length) {
    char path[length + 1];
    transfer(0, path, length);
    path[length] = 0;
    int file = open(path, O_RDWR);
    void* mapped = mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    close(file);
    return mapped == address;
}

// Make a call, and carry out the simulator's orders until it answers.
static sim_answer talk(const char* name, const char* file, int line, int count, const word* words) {
    pthread_mutex_lock(&turn);
    word gap = since_return(), order[4], result;
    fflush(stdout);
    say(name, file, line, gap, count, words);
    for (transfer(0, order, sizeof order); order[0] != RETURN; transfer(0, order, sizeof order)) {
        void* address = (void*)order[1];
        if (order[0] == READ || order[0] == WRITE) transfer(order[0] == READ, address, order[2]);
        if (order[0] == PROTECT) mprotect(address, order[2], PROT_NONE);
        if (order[0] == PROBE || order[0] == MAP) {
            result = order[0] == MAP ? map(address, order[2], order[3]) : probe(address, order[2], order[3]);
            say("answer", "", 0, 0, 1, &result);
        }
    }
    shown_then += gap + order[3];
    returned = nanoseconds(CLOCK_MONOTONIC);
    worked_then = worked();
    is_clock_news = 1;
    pthread_mutex_unlock(&turn);
    return (sim_answer){order[1], order[2]};
}

static _Thread_local sim_note note = {"", 0, -1, -1};
sim_note* sim_this_call(void) { return &note; }
sim_answer sim_call(const char* name, int count, const word* words) {
    return talk(name, note.file, note.line, count, words);
}

// Each thread's own stream may take the default stream's place; see streams.py for the negative numbers.
static int is_per_thread;
void sim_use_per_thread(void) { is_per_thread = 1; }
word sim_no_stream(void) { return is_per_thread ? -sim_stream(NULL) : -1; }
word sim_stream(const void* handle) {
    enum { LEGACY = 1, PER_THREAD };
    static _Thread_local word own;
    if (!handle && is_per_thread) handle = (void*)PER_THREAD;
    if ((word)handle == PER_THREAD && !own) own = sim_call("cudaStreamCreate", 1, (word[]){0}).value;
    return (word)handle == PER_THREAD ? own : (word)handle == LEGACY ? 0 : (word)handle;
}

// The program's clocks leave out the simulator's time, and put the estimate in its place.
int clock_gettime(clockid_t which, struct timespec* now) {
    if (!channel) return REAL(clock_gettime)(which, now);
    pthread_mutex_lock(&turn);
    if (is_clock_news) talk("clock", "", 0, 0, NULL), is_clock_news = 0;
    word time = shown_then + since_return();
    pthread_mutex_unlock(&turn);
    if (which == CLOCK_REALTIME) time += began_on_date;
    else if (which != CLOCK_PROCESS_CPUTIME_ID && which != CLOCK_THREAD_CPUTIME_ID) time += began;
    *now = (struct timespec){time / 1000000000, time % 1000000000};
    return 0;
}

int gettimeofday(struct timeval* now, void* zone) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    *now = (struct timeval){time.tv_sec, time.tv_nsec / 1000};
    return 0;
}

int timespec_get(struct timespec* now, int base) { return clock_gettime(CLOCK_REALTIME, now), base; }

clock_t clock(void) {  // a program that waits for a GPU spins, so this counts the waits too
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * CLOCKS_PER_SEC + time.tv_nsec / (1000000000 / CLOCKS_PER_SEC);
}

WEAK int nanosleep(const struct timespec* time, struct timespec* left) {
    int error = REAL(nanosleep)(time, left);
    if (!error) slept += time->tv_sec * 1000000000ll + time->tv_nsec;
    return error;
}
WEAK int usleep(useconds_t time) { return nanosleep(&(struct timespec){time / 1000000, time % 1000000 * 1000}, NULL); }
WEAK unsigned sleep(unsigned time) {
    struct timespec left = {0};
    return nanosleep(&(struct timespec){time, 0}, &left) ? left.tv_sec : 0;
}

#include "watch.c"

// The simulator says what went wrong, and ends the program.
static void crashed(int signal, siginfo_t* info, void* context) {
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    word words[4 + REGISTERS] = {signal, (word)info->si_addr, (word)stack_top, stack.rlim_cur};
#ifdef __APPLE__
    memcpy(words + 4, ((ucontext_t*)context)->uc_mcontext, REGISTERS * sizeof(word));
#else
    memcpy(words + 4, &((ucontext_t*)context)->uc_mcontext, REGISTERS * sizeof(word));
#endif
    talk("crash", "", 0, COUNT(words), words);
}

// A program that was started as ./program becomes the simulator, which then starts it anew.
static void become_simulator(int argc, char** argv) {
    char path[PATH_MAX] = "";
#ifdef __APPLE__
    _NSGetExecutablePath(path, &(uint32_t){sizeof path});
#else
    readlink("/proc/self/exe", path, sizeof path - 1);
#endif
    char* server[] = {SIM_SERVER, path};
    char** command = calloc(COUNT(server) + argc + 1, sizeof(char*));
    memcpy(command, server, sizeof server);
    memcpy(command + COUNT(server), argv, argc * sizeof(char*));
    execv(command[0], command);
    fprintf(stderr, "%s needs the simulator that built it, but %s is gone. Build it again.\n", argv[0], command[0]);
    _exit(127);
}

__attribute__((constructor(101))) static void start(int argc, char** argv) {
    if (!getenv(SIM_CHANNEL)) become_simulator(argc, argv);
    channel = atoi(getenv(SIM_CHANNEL));
    unsetenv(SIM_CHANNEL);  // a program that this one starts needs a simulator of its own
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    pthread_mutexattr_t again;
    pthread_mutexattr_init(&again);
    pthread_mutexattr_settype(&again, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&turn, &again);
    began = returned = nanoseconds(CLOCK_MONOTONIC);
    began_on_date = nanoseconds(CLOCK_REALTIME);
    worked_then = worked();
    fcntl(channel, F_SETFD, FD_CLOEXEC);
    stack_top = __builtin_frame_address(0);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);  // as on a terminal, so a stuck program shows how far it got

    static char spare_stack[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    void* frame;
    backtrace(&frame, 1);  // the first call loads a library, which a handler must not do
    struct sigaction action = {.sa_sigaction = crashed, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    for (int at = 0; at < COUNT(signals); at++) sigaction(signals[at], &action, NULL);
    Dl_info program;
    dladdr(start, &program);
    talk("loaded", "", 0, 2, (word[]){(word)program.dli_fbase, (word)watched});
}

#include "launches.c"
