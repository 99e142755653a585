package shop;

import java.nio.file.Files;
import java.nio.file.Path;

/** Spends a quarter of serve()'s time in tax(), a half in price(), and a quarter in ship(), until the file "stop" exists. */
public class Shop {
    static long tax(long x) {
        for (int i = 0; i < 20000; i++) x = x * x + i; // tax's line
        return x;
    }

    static long price(long x) {
        for (int i = 0; i < 40000; i++) x = x * x + i; // price's line
        return tax(x);
    }

    static long ship(long x) {
        for (int i = 0; i < 20000; i++) x = x * x + i; // ship's line
        return x;
    }

    static long checkout(long x) {
        return ship(price(x));
    }

    static long serve(long x) {
        for (int call = 0; call < 100; call++) x = checkout(x);
        return x;
    }

    public static void main(String[] arguments) throws Exception {
        long x = 1;
        for (int round = 0; round < 10; round++) x = serve(x);
        System.out.println("warm");
        while (!Files.exists(Path.of("stop"))) x = serve(x);
        System.out.println(x);
    }
}
