// Bench measures Ringward beside its peers and prints the results as Markdown.
//
//	go run -C bench . [-quick] [-cpuprofile FILE] [SECTION...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"time"
)

// deadline ends a run that hangs.
const deadline = 15 * time.Minute

func main() {
	quick := flag.Bool("quick", false, "use toy sizes, only to see that everything runs")
	profile := flag.String("cpuprofile", "", "write a CPU profile to `file`")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "Usage: go run -C bench . [flags] [section...]\nSections: %s\n", sectionNames())
		flag.PrintDefaults()
	}
	flag.Parse()
	size := fullScale
	if *quick {
		size = quickScale
	}
	if err := run(flag.Args(), size, *profile); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string, size scale, profile string) (err error) {
	chosen, err := chooseSections(names)
	if err != nil {
		return err
	}
	if profile != "" {
		var file *os.File
		if file, err = os.Create(profile); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()

	// A section that fails does not cost the results before it.
	var results []result
	defer func() { fmt.Print(report(size, results)) }()
	for _, s := range chosen {
		start := time.Now()
		measured, err := s.run(ctx, size)
		if errors.Is(err, errors.ErrUnsupported) {
			fmt.Fprintf(os.Stderr, "%s is left out: %v\n", s.name, err)
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		results = append(results, measured)
		fmt.Fprintf(os.Stderr, "%s took %.1f s\n", s.name, time.Since(start).Seconds())
	}
	return nil
}
