import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Locale;

/**
 * Planted ROUNDS SIZE: spends about 60, 30 and 10% of its time in three methods, and prints the
 * shares that it measured itself.
 */
public class Planted {
  static long state = 1;

  static void sixty(int n) {
    for (int i = 0; i < 6 * n; i++) state = (state ^ state >>> 7) * 0x9e3779b97f4a7c15L + 1;
  }

  static void thirty(int n) {
    for (int i = 0; i < 3 * n; i++) state = (state ^ state >>> 7) * 0x9e3779b97f4a7c15L + 1;
  }

  static void ten(int n) {
    for (int i = 0; i < n; i++) state = (state ^ state >>> 7) * 0x9e3779b97f4a7c15L + 1;
  }

  public static void main(String[] arguments) {
    int rounds = Integer.parseInt(arguments[0]);
    int size = Integer.parseInt(arguments[1]);
    ThreadMXBean clock = ManagementFactory.getThreadMXBean();
    double[] spent = new double[3];
    for (int step = 0; step < 3 * rounds; step++) {
      long start = clock.getCurrentThreadCpuTime();
      if (step % 3 == 0) sixty(size);
      if (step % 3 == 1) thirty(size);
      if (step % 3 == 2) ten(size);
      spent[step % 3] += clock.getCurrentThreadCpuTime() - start;
    }
    double percent = (spent[0] + spent[1] + spent[2]) / 100;
    System.out.printf(
        Locale.ROOT, "%.1f %.1f %.1f%n", spent[0] / percent, spent[1] / percent, spent[2] / percent);
  }
}
