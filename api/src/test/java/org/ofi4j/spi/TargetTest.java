package org.ofi4j.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TargetTest {
    @Test
    void givesItsPartsAndDefaults() {
        Target target = Target.parse("java:efa-direct, link = tcp,seed=-3,bind=127.0.0.2");

        assertThat(target.name()).isEqualTo("java:efa-direct");
        assertThat(target.choice("link", "auto", "tcp")).isEqualTo("tcp");
        assertThat(target.choice("io", "auto", "nio")).isEqualTo("auto");
        assertThat(target.number("seed", 0)).isEqualTo(-3);
        assertThat(target.bind().getHostAddress()).isEqualTo("127.0.0.2");
        assertThat(target.timeout()).hasSeconds(10);
        assertThat(Target.parse("a:b,timeout=250ms").timeout()).hasMillis(250);
        assertThat(target.size("memlock", 7)).isEqualTo(7);
        assertThat(Target.parse("a:b,memlock=100").size("memlock", 7)).isEqualTo(100);
        assertThat(Target.parse("a:b,memlock=3G").size("memlock", 7)).isEqualTo(3L << 30);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''|provider:fabric",
                "efa|provider:fabric",
                "Java:EFA|lower case",
                "a:b,|not key=value",
                "a:b,link|not key=value",
                "a:b,link=|not key=value",
                "a:b,link=tcp,link=tcp|twice",
                "a:b,lnik=tcp|unknown key 'lnik'",
                "a:b,link=udp|one of auto, tcp",
                "a:b,seed=1.5|whole number",
                "a:b,timeout=5|such as 500ms or 30s",
                "a:b,timeout=0s|from 1ms",
                "a:b,timeout=86401s|to 86400s",
                "a:b,memlock=-1|such as 4096",
                "a:b,memlock=1T|such as 4096",
                "a:b,bind=localhost|IPv4",
                "a:b,bind=127.0.0.256|IPv4",
                "a:b,bind=0.0.0.0|IPv4"
            })
    void aWrongOneNamesItsFault(String text, String fault) {
        assertThatThrownBy(() -> {
                    Target target = Target.parse(text);
                    target.allowKeys(List.of("link", "seed", "bind", "timeout", "memlock"));
                    target.choice("link", "auto", "tcp");
                    target.number("seed", 0);
                    target.size("memlock", 0);
                    target.bind();
                    target.timeout();
                })
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(fault);
    }
}
