package main

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var backups = subject{
	object: func() client.Object { return &Backup{} },
	list:   func() client.ObjectList { return &BackupList{} },
	uses: func(object client.Object, kind string) []string {
		if kind == secret {
			return []string{object.(*Backup).Spec.CredentialsSecretRef.Name}
		}
		return []string{object.(*Backup).Spec.ConfigMapRef.Name}
	},
}

// Backup is the custom resource that src/compare/templates.rs defines.
type Backup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		ConfigMapRef         corev1.LocalObjectReference `json:"configMapRef"`
		CredentialsSecretRef corev1.LocalObjectReference `json:"credentialsSecretRef"`
		Destination          string                      `json:"destination"`
		Schedule             string                      `json:"schedule"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		Snapshot   string             `json:"snapshot"`
	} `json:"status"`
}

// BackupList is a list of Backups.
type BackupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Backup `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (b *Backup) DeepCopyObject() runtime.Object {
	out := *b
	b.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	out.Status.Conditions = slices.Clone(b.Status.Conditions)
	return &out
}

// DeepCopyObject implements [runtime.Object].
func (l *BackupList) DeepCopyObject() runtime.Object {
	out := &BackupList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for i := range l.Items {
		out.Items = append(out.Items, *l.Items[i].DeepCopyObject().(*Backup))
	}
	return out
}

func addBackups(scheme *runtime.Scheme, group string) {
	version := schema.GroupVersion{Group: group, Version: "v1"}
	scheme.AddKnownTypes(version, &Backup{}, &BackupList{})
	metav1.AddToGroupVersion(scheme, version)
}
