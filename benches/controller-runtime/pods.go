package main

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var pods = subject{
	object: func() client.Object { return &corev1.Pod{} },
	list:   func() client.ObjectList { return &corev1.PodList{} },
	uses: func(object client.Object, kind string) []string {
		if kind == secret {
			return secretsOf(&object.(*corev1.Pod).Spec)
		}
		return configMapsOf(&object.(*corev1.Pod).Spec)
	},
}

// secretsOf gives the names of the Secrets that a Pod uses in the common ways.
func secretsOf(spec *corev1.PodSpec) []string {
	var names []string
	for i := range spec.Volumes {
		volume := &spec.Volumes[i]
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		if volume.Projected != nil {
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					names = append(names, source.Secret.Name)
				}
			}
		}
	}
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			for _, source := range containers[i].EnvFrom {
				if source.SecretRef != nil {
					names = append(names, source.SecretRef.Name)
				}
			}
			for _, variable := range containers[i].Env {
				if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
					names = append(names, from.SecretKeyRef.Name)
				}
			}
		}
	}
	for _, secret := range spec.ImagePullSecrets {
		names = append(names, secret.Name)
	}
	return names
}

// configMapsOf gives the names of the ConfigMaps that a Pod uses.
func configMapsOf(spec *corev1.PodSpec) []string {
	var names []string
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			for _, source := range containers[i].EnvFrom {
				if source.ConfigMapRef != nil {
					names = append(names, source.ConfigMapRef.Name)
				}
			}
			for _, variable := range containers[i].Env {
				if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
					names = append(names, from.ConfigMapKeyRef.Name)
				}
			}
		}
	}
	for i := range spec.Volumes {
		volume := &spec.Volumes[i]
		if volume.ConfigMap != nil {
			names = append(names, volume.ConfigMap.Name)
		}
		if volume.Projected != nil {
			for _, source := range volume.Projected.Sources {
				if source.ConfigMap != nil {
					names = append(names, source.ConfigMap.Name)
				}
			}
		}
	}
	return names
}
