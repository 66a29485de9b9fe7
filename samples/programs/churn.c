/* A service that gives a recorder new things to remember for as long as it runs.
 *
 *   churn SECONDS [MILLISECONDS_OF_REST]
 *
 * Each round makes a thread with a new name, a process that maps generated code and is killed, and
 * a process that runs a new copy of this program, which is then deleted. With SECONDS negative it
 * only works, on two threads, for that much CPU time. It ends by printing the CPU time of all its
 * threads and processes, in milliseconds. */

#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const double kBriefWork = 0.005;
static volatile unsigned long sink;

static double read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Reads the CPU clock seldom, since that is a system call. */
__attribute__((noinline)) void work(double seconds) {
  const double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + seconds;
  for (; seconds > 0; seconds = end - read_clock(CLOCK_THREAD_CPUTIME_ID)) {
    for (const double soonest = read_clock(CLOCK_MONOTONIC) + seconds;
         read_clock(CLOCK_MONOTONIC) < soonest;) {
      for (int i = 0; i < 50000; ++i) sink = sink + 1;
    }
  }
}

static void* work_in_thread(void* seconds) {
  static unsigned made;
  char name[16];
  snprintf(name, sizeof name, "job-%u", ++made);
  pthread_setname_np(pthread_self(), name);
  work(*(const double*)seconds);
  usleep(1000);
  return NULL;
}

static void work_on_two_threads(double seconds) {
  pthread_t thread;
  pthread_create(&thread, NULL, work_in_thread, &seconds);
  work(seconds);
  pthread_join(thread, NULL);
}

static void run_and_kill(void) {
  if (fork() == 0) {
    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    work(kBriefWork);
    raise(SIGKILL);
  }
  wait(NULL);
}

static void run_copy(unsigned round) {
  char path[64];
  snprintf(path, sizeof path, "./copy-%d-%u", getpid(), round);
  const int from = open("/proc/self/exe", O_RDONLY);
  const int to = open(path, O_WRONLY | O_CREAT | O_EXCL, 0700);
  sendfile(to, from, NULL, 1 << 30);
  close(from);
  close(to);
  if (fork() == 0) _exit(execl(path, path, "brief", (char*)NULL));
  wait(NULL);
  unlink(path);
}

static double milliseconds_used(int who) {
  struct rusage usage;
  getrusage(who, &usage);
  return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

int main(int argc, char** argv) {
  if (argc < 2) {
    fputs("usage: churn SECONDS [MILLISECONDS_OF_REST]\n", stderr);
    return 2;
  }
  if (strcmp(argv[1], "brief") == 0) {
    work(kBriefWork);
    return 0;
  }
  const double seconds = atof(argv[1]);
  if (seconds < 0) work_on_two_threads(-seconds / 2);
  const double end = read_clock(CLOCK_MONOTONIC) + seconds;
  for (unsigned round = 0; read_clock(CLOCK_MONOTONIC) < end; ++round) {
    work_on_two_threads(kBriefWork / 2);
    run_and_kill();
    run_copy(round);
    if (argc > 2) usleep((useconds_t)atoi(argv[2]) * 1000);
  }
  printf("%.0f\n", milliseconds_used(RUSAGE_SELF) + milliseconds_used(RUSAGE_CHILDREN));
  return 0;
}
